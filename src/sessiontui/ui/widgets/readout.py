"""Text that changes often. It repaints only the lines that differ, and lays the screen out only if its height did."""

from rich.text import Text
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from sessiontui.text import printable
from sessiontui.ui import palette
from sessiontui.ui.widgets.still import Still


class Readout(Still, Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "Readout { height: auto; }"

    def __init__(self, text: Text | str = "", *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._content = _split(text)
        self._width = 0
        self._strips: list[Strip] = []
        self._drawn: dict[object, list[Strip]] = {}

    def show(self, text: Text | str) -> None:
        self._change(_split(text))

    def overwrite(self, old: str, new: str) -> None:
        """Put other characters, just as many, in the first place that has these."""
        for y, line in enumerate(self._content):
            if old != new and old in line.plain:
                changed = Text(line.plain.replace(old, new, 1), line.style, spans=line.spans)
                self._change([*self._content[:y], changed, *self._content[y + 1 :]])
                break

    def _change(self, content: list[Text]) -> None:
        self._content, old = content, self._strips
        self._draw(self.size.width)
        if len(old) != len(self._strips):
            self.refresh(layout=self.styles.is_auto_height)
        elif changed := [y for y, strip in enumerate(self._strips) if strip is not old[y]]:
            self.refresh(*(Region(0, y, self._width, 1) for y in changed))

    def get_content_width(self, container: Size, viewport: Size) -> int:
        return max(line.cell_len for line in self._content)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render_line(self, y: int) -> Strip:
        strips = self._lines(self.size.width)
        return strips[y] if y < len(strips) else Strip.blank(self._width, self.rich_style)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.notify_style_update())

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._width, self._drawn = 0, {}
        self.refresh()

    def _lines(self, width: int) -> list[Strip]:
        if width != self._width:
            self._draw(width)
        return self._strips

    def _draw(self, width: int) -> None:
        known = self._drawn if width == self._width else {}
        self._width, self._drawn, self._strips = width, {}, []
        for line in self._content if width else ():
            key = (line.plain, line.style, *line.spans)
            self._drawn[key] = known.get(key) or self._wrapped(line, width)
            self._strips += self._drawn[key]

    def _wrapped(self, line: Text, width: int) -> list[Strip]:
        no_wrap = self.styles.text_wrap == "nowrap"
        rows = line.wrap(palette.console, width, overflow="ellipsis" if no_wrap else "fold", no_wrap=no_wrap)
        strips = (Strip(Text.assemble(row).render(palette.console)) for row in rows)
        return [strip.adjust_cell_length(width).apply_style(self.rich_style) for strip in strips]


def _split(text: Text | str) -> list[Text]:
    text = Text(text) if isinstance(text, str) else text
    text.plain = printable(text.plain)
    return list(text.split(allow_blank=True))


def key_hints(hints: str) -> Text:
    """Styles "key does this · key does that"."""
    parts = (hint.partition(" ") for hint in hints.split(" · "))
    return Text("  ").join(Text.assemble((key, palette.ACCENT), " ", (what, palette.MUTED)) for key, _, what in parts)
