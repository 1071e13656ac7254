"""Text that changes often. It repaints only if it differs, and lays the screen out only if its height may have."""

from rich.text import Text
from textual.widgets import Static

from sessiontui.text import printable
from sessiontui.ui import palette


class Readout(Static):
    ALLOW_SELECT = False
    _shown: Text | None = None

    def show(self, text: Text | str) -> None:
        text = Text(text) if isinstance(text, str) else text
        text.plain = printable(text.plain)
        if text != self._shown:
            self._shown = text
            self.update(text, layout=self.styles.is_auto_height)


def key_hints(hints: str) -> Text:
    """Styles "key does this · key does that"."""
    parts = (hint.partition(" ") for hint in hints.split(" · "))
    return Text("  ").join(Text.assemble((key, palette.ACCENT), " ", (what, palette.MUTED)) for key, _, what in parts)
