"""Text, diffs and Markdown as terminal lines. Nothing that comes in is ever read as markup or as a control code."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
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
_FROZEN_CODE_LINES = 12


class _Heading(Heading):
    LEVEL_ALIGN = {}  # noqa: RUF012


class _Code(CodeBlock):
    """Rich's `Syntax` takes ten times as long, which is most of a frame while code streams."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        theme, paper, width = _code_theme(palette.version), palette.style("surface"), max(1, options.max_width - 2)
        tokens = _lexer(self.lexer_name).get_tokens(self.text.plain.removesuffix("\n") + "\n")
        segments = (Segment(text, paper + theme.get_style_for_token(token)) for token, text in tokens)
        for line in Segment.split_lines(Segment.simplify(segments)):
            rows = [line]
            if Segment.get_line_length(line) > width:
                wrapped = Text.assemble(*((part.text, part.style or "") for part in line)).wrap(console, width)
                rows = [list(row.render(console)) for row in wrapped]
            for row in rows:
                yield Segment(" ", paper)
                yield from Segment.adjust_line_length(row, width + 1, paper)
                yield Segment.line()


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
    lines = lines_of(_Markdown(_parser.parse(printable(text))), width)
    # Rich puts extra blank lines around lists and tables. Those in code have a background, and stay.
    runs = groupby(
        lines, lambda line: not any(part.text.strip() or (part.style and part.style.bgcolor) for part in line)
    )
    paragraphs = [list(run) for is_blank, run in runs if not is_blank]
    return [line for paragraph in paragraphs for line in (Strip.blank(0), *paragraph)][1:]


class GrowingMarkdown:
    """Renders a reply as it streams, going over each finished block only once."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.palette_version = palette.version
        self._done: list[Strip] = []
        self._consumed = 0
        self._reopened_fence = ""

    def lines(self, text: str) -> list[Strip]:
        source = (self._reopened_fence + text[self._consumed :]).split("\n")
        # The last line may yet turn into something else, so only whole lines decide where a block starts.
        blocks = [token for token in _block_parser.parse("\n".join(source[:-1])) if token.level == 0 and token.map]
        start = blocks[-1].map[0] if blocks and blocks[-1].map else 0
        if len(blocks) > 1:
            source = self._freeze(source, start, "", gap=True)
        elif blocks and blocks[0].type == "fence" and len(source) - start > _FROZEN_CODE_LINES + 4:
            source = self._freeze(source, start + _FROZEN_CODE_LINES, source[start] + "\n", gap=False)
        return self._done + markdown_lines("\n".join(source), self.width)

    def _freeze(self, source: list[str], count: int, reopened_fence: str, *, gap: bool) -> list[str]:
        finished = "\n".join(source[:count]) + "\n"
        self._done += markdown_lines(finished, self.width) + [Strip.blank(0)] * gap
        self._consumed += len(finished) - len(self._reopened_fence)
        self._reopened_fence = reopened_fence
        return reopened_fence.splitlines() + source[count:]
