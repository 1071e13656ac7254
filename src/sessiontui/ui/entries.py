"""How each kind of thing looks in a `LineView`."""

from collections.abc import Callable

from rich.text import Text
from textual.strip import Strip

from sessiontui.compaction.facts import outcome
from sessiontui.journal.blocks import with_sources
from sessiontui.journal.events import Replied, ToolFinished
from sessiontui.text import one_line, plural, printable, short_count
from sessiontui.ui import palette
from sessiontui.ui.rendering import GrowingMarkdown, diff_lines, lines_of, markdown_lines, plain_lines
from sessiontui.ui.widgets.line_view import Entry
from sessiontui.window.items import Item, subject

_FOLDED_LINES = 12
_FOLDED_CHARACTERS = 1500
_LINES_PER_CHUNK = 50
_LEVELS = {"info": ("· ", palette.MUTED), "warning": ("⚠ ", palette.WARNING), "error": ("✗ ", palette.ERROR)}


class Plain(Entry):
    def __init__(self, text: str, style: str = "", lead: str = "", *, is_spaced: bool = False) -> None:
        self._text, self._style, self._lead, self.is_spaced = text, style, lead, is_spaced

    @classmethod
    def notice(cls, text: str, level: str) -> "Plain":
        lead, style = _LEVELS[level]
        return cls(text, style, lead, is_spaced=True)

    @property
    def source(self) -> str:
        return self._text

    def render(self, width: int) -> list[Strip]:
        return plain_lines(self._text, width, self._style, self._lead)


class Diff(Plain):
    def render(self, width: int) -> list[Strip]:
        return diff_lines(self._text.split("\n"), width)


class Prose(Plain):
    def render(self, width: int) -> list[Strip]:
        return markdown_lines(self._text, width)


def chunks(text: str, kind: type[Plain] = Plain) -> list[Entry]:
    """Long text as many entries, so that only the visible ones are wrapped."""
    lines = text.split("\n")
    return [kind("\n".join(lines[at : at + _LINES_PER_CHUNK])) for at in range(0, len(lines), _LINES_PER_CHUNK)]


class Live(Entry):
    """A block of the reply that is streaming."""

    def __init__(self, block_type: str) -> None:
        self.block_type = block_type
        self.tokens = 0
        self._text = ""
        self._markdown = GrowingMarkdown(0)

    @property
    def source(self) -> str:
        return self._text

    @property
    def margin(self) -> str:
        return short_count(self.tokens)

    def extend(self, text: str, tokens: int) -> None:
        self._text += text.replace("\r", "")
        self.tokens += tokens
        self.version += 1

    def render(self, width: int) -> list[Strip]:
        if self.block_type != "text":
            name = "thinking" if self.block_type == "thinking" else "preparing a tool call"
            latest = one_line(self._text[-width:], width)[-max(10, width - 14) :] if name == "thinking" else ""
            return [_headline(Text(f"▸ {name}  {latest}", f"italic {palette.MUTED}"), "", width)]
        if (self._markdown.width, self._markdown.palette_version) != (width, palette.version):
            self._markdown = GrowingMarkdown(width)
        return self._markdown.lines(self._text)


class ItemEntry(Entry):
    """An item of the history. A tool call shows its result too."""

    def __init__(self, item: Item, size: Callable[[list[Item]], str], *, is_spaced: bool) -> None:
        self.item = item
        self.result: Item | None = None
        self.continuations: list[Item] = []  # citations split a reply's text into several blocks
        self.is_spaced = is_spaced
        self._size = size

    @property
    def source(self) -> str:
        if self.item.is_prose:
            return with_sources([item.block for item in (self.item, *self.continuations)])
        return f"{self.item.text}\n{self.result.text}" if self.result else self.item.text

    @property
    def margin(self) -> str:
        return self._size([self.item, *self.continuations, *filter(None, [self.result])]) if self.item.role else ""

    def render(self, width: int) -> list[Strip]:
        item = self.item
        if item.is_call:
            return self._call(width)
        if item.origin == "typed":
            return self._folded(item.text, lambda text: plain_lines(text, width, "bold", "› ", palette.ACCENT), width)
        if item.is_prose:
            was_cut = isinstance(item.event, Replied) and item.event.stop_reason in ("interrupted", "failed")
            return markdown_lines(self.source, width) + plain_lines("(cut short)", width, palette.MUTED) * was_cut
        title, detail = item.label, item.text
        if item.role is None:
            title, _, detail = item.text.partition("\n")
        elif item.is_thinking:
            title = f"thinking  {'' if self.is_open else one_line(item.text, width)}"
        glyph, colour = palette.CATEGORY_LOOKS[item.category]
        mark = "● " if glyph == "●" else self._arrow
        style = f"italic {palette.MUTED}" if item.is_thinking else colour
        head = _headline(Text(mark + title, style), "", width)
        return [head, *(plain_lines(detail, width, palette.MUTED, "  ") if self.is_open and detail else ())]

    @property
    def _arrow(self) -> str:
        return "▾ " if self.is_open else "▸ "

    def _call(self, width: int) -> list[Strip]:
        block = self.item.block
        finished = self.result.event if self.result and isinstance(self.result.event, ToolFinished) else None
        state = "…" if finished is None else "" if finished.outcome == "ok" else outcome(finished)
        title = Text.assemble((self._arrow + block["name"], palette.CODE), "  ", one_line(subject(block), width))
        lines = [_headline(title, state, width)]
        if finished and finished.diff:
            return lines + self._folded(finished.diff, lambda text: diff_lines(text.split("\n"), width, "  "), width)
        return lines + (plain_lines(self.source, width, palette.MUTED, "  ") if self.is_open else [])

    def _folded(self, text: str, render: Callable[[str], list[Strip]], width: int) -> list[Strip]:
        start = "\n".join(text[:_FOLDED_CHARACTERS].split("\n")[:_FOLDED_LINES])
        if self.is_open or not text[len(start) :].strip():
            return render(text)
        hidden = plural(max(1, text.count("\n", len(start))), "more line")
        return render(start) + plain_lines(f"… {hidden}", width, palette.MUTED, "  ")


def _headline(title: Text, state: str, width: int) -> Strip:
    title.plain = printable(title.plain)
    title.truncate(width - len(state) - bool(state), overflow="ellipsis", pad=True)
    return lines_of(title + Text(f" {state}" if state else "", palette.WARNING), width)[0]
