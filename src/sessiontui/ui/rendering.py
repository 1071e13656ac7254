"""Text, diffs and Markdown as terminal lines. Nothing that comes in is ever read as markup or as a control code."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown
from rich.segment import Segment
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.text import Text
from textual.strip import Strip

from sessiontui.text import printable
from sessiontui.ui import palette

_parser = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_block_parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
_DIFF_STYLES = {"+": palette.GOOD, "-": palette.ERROR, "@": palette.MUTED}
_LONGEST_WRAPPED = 20_000  # characters; wrapping one endless line is slow
_KNOWN_BLOCKS = 500
_GAP = Strip.blank(0)


class _Heading(Heading):
    LEVEL_ALIGN = {}  # noqa: RUF012


class _Code(CodeBlock):
    """Rich's `Syntax` takes ten times as long, which is most of a frame while code streams."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for row in _code_rows(self.text.plain.removesuffix("\n"), self.lexer_name, options.max_width):
            yield from (*row, Segment.line())


def _code_rows(code: str, language: str, width: int) -> Iterator[list[Segment]]:
    theme, paper, room = _code_theme(palette.version), palette.style("surface"), max(1, width - 2)
    tokens = _lexer(language).get_tokens(code + "\n")
    segments = (Segment(text, paper + theme.get_style_for_token(token)) for token, text in tokens)
    for line in Segment.split_lines(Segment.simplify(segments)):
        rows = [line]
        if Segment.get_line_length(line) > room:
            wrapped = Text.assemble(*((part.text, part.style or "") for part in line)).wrap(palette.console, room)
            rows = [list(row.render(palette.console)) for row in wrapped]
        for row in rows:
            yield [Segment(" ", paper), *Segment.adjust_line_length(row, room + 1, paper)]


@lru_cache(maxsize=1)
def _code_theme(palette_version: int) -> ANSISyntaxTheme:
    return ANSISyntaxTheme(
        {tuple(token.split(".")): palette.style(name) for token, name in palette.SYNTAX_STYLES.items()}
    )


@lru_cache(maxsize=32)
def _lexer(name: str) -> Any:
    syntax = Syntax("", name)
    return syntax.lexer or syntax.default_lexer


class _Markdown(Markdown):
    """Rich's renderer on our parse, in which `Vec<T>` is text rather than a tag."""

    elements = Markdown.elements | {"heading_open": _Heading, "fence": _Code, "code_block": _Code}

    def __init__(self, tokens: list[Token]) -> None:
        self.parsed, self.markup = tokens, ""
        self.code_theme = self.inline_code_theme = ""
        self.justify, self.style, self.hyperlinks, self.inline_code_lexer = None, "none", False, None


def lines_of(renderable: RenderableType, width: int) -> list[Strip]:
    lines = palette.console.render_lines(
        renderable, palette.console.options.update(width=width, height=None), pad=False
    )
    return [Strip([Segment(printable(part.text), part.style) for part in line]) for line in lines]


def plain_lines(text: str, width: int, style: str = "", lead: str = "", lead_style: str = "") -> list[Strip]:
    """Wrapped, with a hanging indent after `lead`."""
    source = printable(text).expandtabs(4).split("\n")
    pieces = [line[at : at + _LONGEST_WRAPPED] for line in source for at in range(0, len(line) or 1, _LONGEST_WRAPPED)]
    lines = lines_of(Text("\n".join(pieces), style), max(4, width - len(lead)))
    first = Segment(lead, palette.style(lead_style or style or "none"))
    return [Strip([Segment(" " * len(lead)) if number else first, *line]) for number, line in enumerate(lines)]


def diff_lines(diff: Iterable[str], width: int, indent: str = "") -> list[Strip]:
    return [strip for line in diff for strip in plain_lines(line, width, _DIFF_STYLES.get(line[:1], ""), indent)]


def markdown_lines(text: str, width: int) -> list[Strip]:
    """Block by block, so that those which were drawn as the text streamed are not drawn again."""
    source = printable(text).split("\n")
    starts = [0] if "]:" in text else list(map(_first_line, _blocks(source)))  # a link may be defined in another block
    blocks = ("\n".join(source[start:end]).rstrip() for start, end in pairwise([*starts, None]))
    return _spaced(_known_block(block, width, palette.version) for block in blocks)


@lru_cache(maxsize=_KNOWN_BLOCKS)
def _known_block(text: str, width: int, palette_version: int) -> list[Strip]:
    return _drawn(text, width)


def _drawn(text: str, width: int) -> list[Strip]:
    lines = lines_of(_Markdown(_parser.parse(text)), width)
    # Rich puts extra blank lines around lists and tables. Those in code have a background, and stay.
    runs = groupby(
        lines, lambda line: not any(part.text.strip() or (part.style and part.style.bgcolor) for part in line)
    )
    return _spaced(list(run) for is_blank, run in runs if not is_blank)


def _spaced(parts: Iterable[list[Strip]]) -> list[Strip]:
    return [line for part in parts if part for line in (_GAP, *part)][1:]


def _blocks(source: list[str]) -> list[Token]:
    return [token for token in _block_parser.parse("\n".join(source) + "\n") if token.level == 0 and token.map]


def _first_line(block: Token) -> int:
    return block.map[0] if block.map else 0


class GrowingMarkdown:
    """Renders a reply as it streams, going over each finished block, and each line of open code, only once."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.palette_version = palette.version
        self._done: list[Strip] = []
        self._consumed = 0
        self._fence: Token | None = None  # that opens the unfinished text
        self._code: list[Strip] = []
        self._code_lines = 0

    def lines(self, text: str) -> list[Strip]:
        source = text[self._consumed :].split("\n")
        if not self._fence or any(self._fence.markup in line for line in source[1 + self._code_lines :]):
            source = self._take_finished(source)
        if not self._fence:
            return _spaced([self._done, _drawn(printable("\n".join(source)), self.width)])
        # Code is coloured in pieces for now, and as a whole once it is closed.
        self._code += self._coloured(source[1 + self._code_lines : -1], self._fence)
        self._code_lines = len(source) - 2
        return _spaced([self._done, self._code + self._coloured(source[-1:], self._fence)])

    def _take_finished(self, source: list[str]) -> list[str]:
        """Returns the lines that are left. The last may yet turn into something else, so it decides nothing."""
        if not (blocks := _blocks(source[:-1])):
            return source
        last = blocks[-1]
        start, end = last.map or (0, 0)
        is_closed_code = last.type == "fence" and last.content.count("\n") == end - start - 2
        if count := end if is_closed_code else start:
            finished = "\n".join(source[:count])
            self._done = _spaced([self._done, markdown_lines(finished, self.width)])
            self._consumed += len(finished) + 1
            self._code, self._code_lines = [], 0
        self._fence = last if last.type == "fence" and not is_closed_code else None
        return source[count:]

    def _coloured(self, lines: list[str], fence: Token) -> list[Strip]:
        code, language = printable("\n".join(lines)), fence.info.partition(" ")[0]
        return list(map(Strip, _code_rows(code, language, self.width))) if lines else []
