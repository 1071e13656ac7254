"""A scrolling view of any number of entries that renders only those on screen.

Its position is an entry and a line within it, so the heights of the others are never needed.
"""

import re
from collections import OrderedDict
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from sessiontui.ui import palette

Place = tuple[int, int]  # entry, line
_CACHED_ENTRIES = 200
_STRIDE = 1_000_000  # a selection's y is entry * _STRIDE + line


class Entry:
    """Something to show. Raising `version` has it rendered again."""

    version = 0
    is_spaced = True  # a blank line comes before it
    is_open = False

    @property
    def source(self) -> str:
        return ""

    @property
    def margin(self) -> str:
        return ""

    def render(self, width: int) -> list[Strip]:
        raise NotImplementedError

    def set_open(self, is_open: bool) -> None:
        self.is_open = is_open
        self.version += 1


class _Look(NamedTuple):
    """All that decides how one row is drawn."""

    place: Place
    text_id: int  # of its strip, which would be slow to compare
    width: int
    left: str
    margin: str
    right: str
    sought: str
    selected: tuple[int, int] | None


class LineView(Widget):
    FOCUS_ON_CLICK = False

    def __init__(self, *, margin: int = 0, follows: bool = False, id: str | None = None) -> None:
        super().__init__(id=id)
        self.entries: list[Entry] = []
        self.cursor: int | None = None
        self.sought = ""
        self._margin = margin
        self._text_width = 80
        self._follows = follows
        self._top: Place | None = None if follows else (0, 0)  # None: it keeps to the end
        self._rendered: OrderedDict[Entry, tuple[tuple[int, int], list[Strip]]] = OrderedDict()
        self._places: list[Place] = []
        self._strips: list[Strip] = []
        self._rows: dict[_Look, tuple[Strip, Strip]] = {}  # the text is kept, so that its id is not reused

    def show(self, entries: list[Entry]) -> None:
        self.entries, self.cursor = entries, None
        self._top = None if self._follows else (0, 0)
        self.redraw()

    def redraw(self) -> None:
        """Lay the view out again, and repaint the rows that changed."""
        width, height = self.size
        if not width:
            return
        self._text_width = max(8, width - self._margin - 2)
        last_page = self._last_page()
        if self._top and self._top >= last_page:
            self._top = None if self._follows else last_page
        self._places = list(islice(self._forward(self._top or last_page), height))
        old, known, style = self._strips, self._rows, self.rich_style
        # A row that only scrolled is the same object, with Textual's caches on it still warm.
        self._rows = {look: known.get(look) or (text, _row(look, text, style)) for look, text in self._looks()}
        self._strips = [row for _, row in self._rows.values()]
        changed = [y for y, (before, now) in enumerate(zip_longest(old[:height], self._strips)) if before is not now]
        if changed:
            self.refresh(Region(0, changed[0], width, changed[-1] - changed[0] + 1))

    def render_line(self, y: int) -> Strip:
        if y >= len(self._strips):
            return Strip.blank(self.size.width, self.rich_style)
        index, line = self._places[y]
        return self._strips[y].apply_offsets(0, index * _STRIDE + line)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Rows that fill the view need no border, nor the offsets that only the mouse asks for."""
        is_filled = crop == (0, 0, self._text_width + self._margin + 2, len(self._strips)) and not any(self.gutter)
        return self._strips if is_filled and not self.app.no_color else super().render_lines(crop)

    def scroll_lines(self, lines: int) -> None:
        if self._places:
            walk = self._forward(self._places[0]) if lines > 0 else self._backward(self._places[0])
            *_, self._top = self._places[0], *islice(walk, abs(lines) + (lines > 0))
            self.redraw()

    def scroll_pages(self, pages: int) -> None:
        self.scroll_lines(pages * max(1, self.size.height - 2))

    def to_end(self) -> None:
        self._top = (len(self.entries), 0)
        self.redraw()

    def point_at(self, index: int, line: int = 0) -> None:
        """Put the cursor on an entry, and bring one of its lines into view."""
        self.cursor = index
        line = min(line or self.entries[index].is_spaced, len(self._lines(index)) - 1)
        if (index, line) not in self._places:
            *_, self._top = (index, line), *islice(self._backward((index, line)), self.size.height // 3)
        self.redraw()

    def find(self, text: str, step: int, *, from_here: bool = False) -> bool:
        """Move to the next entry that holds the text, going round the ends."""
        self.sought, count = text, len(self.entries)
        start = (count if step < 0 else -1) if self.cursor is None else self.cursor - step * from_here
        needle = text.casefold()
        for index in ((start + step * n) % count for n in range(1, count + 1) if text):
            if needle in (entry := self.entries[index]).source.casefold():
                if not any(needle in strip.text.casefold() for strip in self._lines(index)):
                    entry.set_open(True)
                hits = (n for n, strip in enumerate(self._lines(index)) if needle in strip.text.casefold())
                self.point_at(index, next(hits, 0))
                return True
        self.redraw()
        return False

    def get_selection(self, selection: Selection) -> tuple[str, str] | None:
        if not self._places:
            return None
        first = divmod(selection.start.y, _STRIDE) if selection.start else self._places[0]
        last = divmod(selection.end.y, _STRIDE) if selection.end else self._places[-1]
        lines = []
        for index, line in self._forward(first):
            if (index, line) > last:
                break
            start, end = selection.get_span(index * _STRIDE + line) or (0, 0)
            text = self._lines(index)[line].text  # the offsets count the cursor's column too
            lines.append(text[max(0, start - 1) : None if end < 0 else max(0, end - 1)].rstrip())
        return "\n".join(lines), "\n"

    def selection_updated(self, selection: Selection | None) -> None:
        self.redraw()

    def text_select_all(self) -> None:
        """A double click would otherwise select every entry."""

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, self._restyle)

    def _restyle(self, _: object) -> None:
        self._rendered.clear()
        self._rows = {}
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-3)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(3)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y < len(self._places) and not self.text_selection:
            entry = self.entries[self._places[offset.y][0]]
            entry.set_open(not entry.is_open)
            self.redraw()

    def _lines(self, index: int) -> list[Strip]:
        entry = self.entries[index]
        key = (self._text_width, entry.version)
        if entry not in self._rendered or self._rendered[entry][0] != key:
            self._rendered[entry] = key, [Strip.blank(0)] * entry.is_spaced + entry.render(self._text_width)
            if len(self._rendered) > _CACHED_ENTRIES:
                self._rendered.popitem(last=False)
        self._rendered.move_to_end(entry)
        return self._rendered[entry][1]

    def _forward(self, start: Place) -> Iterator[Place]:
        for index in range(start[0], len(self.entries)):
            yield from ((index, n) for n in range(start[1] if index == start[0] else 0, len(self._lines(index))))

    def _backward(self, end: Place) -> Iterator[Place]:
        """The places before `end`, nearest first."""
        for index in range(min(end[0], len(self.entries) - 1), -1, -1):
            count = end[1] if index == end[0] else len(self._lines(index))
            yield from ((index, n) for n in range(count - 1, -1, -1))

    def _last_page(self) -> Place:
        *_, top = (0, 0), *islice(self._backward((len(self.entries), 0)), self.size.height)
        return top

    def _looks(self) -> Iterator[tuple[_Look, Strip]]:
        width, selection, thumb = self._text_width, self.text_selection, self._thumb if self._places else None
        for row, (index, line) in enumerate(self._places):
            entry, y = self.entries[index], index * _STRIDE + line
            text = self._lines(index)[line]
            look = _Look(
                (index, line),
                id(text),
                width,
                "▌" if index == self.cursor and line >= entry.is_spaced else " ",
                (entry.margin if line == entry.is_spaced else "").rjust(self._margin),
                "┃" if row == thumb else " ",
                self.sought,
                selection.get_span(y) if selection else None,
            )
            yield look, text

    @property
    def _thumb(self) -> int | None:
        """The row of the position mark, while there is more below."""
        last_index, last_line = self._places[-1]
        done = (last_line + 1) / len(self._lines(last_index))
        share = (last_index + done) / len(self.entries)
        return None if share >= 1 else int(share * (self.size.height - 1))


def _row(look: _Look, text: Strip, base: Style) -> Strip:
    segments = (
        Segment(look.left, palette.style(palette.ACCENT)),
        *Segment.adjust_line_length(list(text), look.width),
        Segment(look.margin + look.right, palette.style(palette.MUTED)),
    )
    row = Strip(Segment.apply_style(segments, base), look.width + len(look.margin) + 2)
    for match in re.finditer(re.escape(look.sought), row.text, re.I) if look.sought else ():
        row = _restyled(row, *match.span(), palette.FOUND)
    if span := look.selected:
        end = len(text.text) + 1 if span[1] < 0 else span[1]
        row = _restyled(row, span[0], end, palette.HIGHLIGHT)
    return row


def _restyled(strip: Strip, start: int, end: int, style: str) -> Strip:
    left, right = cell_len(strip.text[:start]), cell_len(strip.text[:end])
    middle = Segment.apply_style(strip.crop(left, right), post_style=palette.style(style))
    return Strip([*strip.crop(0, left), *middle, *strip.crop(max(left, right))])
