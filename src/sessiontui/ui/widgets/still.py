"""Textual asks every widget for all its lines at each paint, however little of the screen has changed."""

from typing import TYPE_CHECKING, Any, Self

from textual.geometry import Region
from textual.strip import Strip

if TYPE_CHECKING:
    from textual.widget import Widget as _Mixin
else:
    _Mixin = object  # Textual takes styles and bindings from a class's first base that is a widget


class Still(_Mixin):
    """Mixed into a widget, it gives the same lines again until it is refreshed."""

    _painted: tuple[Region, list[Strip]] | None = None

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._painted is None or self._painted[0] != crop:
            self._painted = crop, super().render_lines(crop)
        return self._painted[1]

    def refresh(self, *regions: Region, **options: Any) -> Self:
        self._painted = None
        return super().refresh(*regions, **options)

    def notify_style_update(self) -> None:
        self._painted = None
        super().notify_style_update()
