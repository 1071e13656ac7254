"""The colours, as style names that the theme in force resolves when text is drawn.

A name works alone, or after "bold " or "italic ". Without colour, each stands for a text attribute instead.
"""

from rich.console import Console
from rich.style import Style
from rich.theme import Theme as RichTheme
from textual.theme import Theme as TextualTheme

from sessiontui.ui.themes import DEFAULT_THEME, Theme, shipped_theme

TEXT = "text"
MUTED = "muted"
FAINT = "faint"
ACCENT = "accent"
GOOD = "good"
WARNING = "warning"
ERROR = "error"
CODE = "code"
HIGHLIGHT = "highlight"  # behind a selection or the current row
FOUND = "found"

# Each category has a glyph of its own as well, so the bar reads without colour.
_GLYPHS = {
    "system": "█",
    "tools": "▓",
    "memory": "▤",
    "pins": "●",
    "summary": "▚",
    "user": "■",
    "assistant": "▆",
    "thinking": "░",
    "tool_calls": "▞",
    "tool_output": "▒",
    "documents": "▥",
    "images": "▦",
    "unattributed": "▃",
}
CATEGORY_LOOKS = {category: (glyph, f"category.{category}") for category, glyph in _GLYPHS.items()}
_WITHOUT_COLOUR = {
    **dict.fromkeys((ACCENT, WARNING, ERROR, "syntax.keyword"), "bold"),
    FAINT: "dim",
    HIGHLIGHT: "reverse",
    FOUND: "bold underline",
    "markdown.code": "italic",
    "syntax.comment": "italic",
}
_MARKDOWN = {
    **{f"markdown.h{level}": f"bold {ACCENT}" for level in range(1, 7)},
    **dict.fromkeys(("markdown.hr", "markdown.table.border"), FAINT),
    **dict.fromkeys(("markdown.item.bullet", "markdown.item.number", "markdown.link"), ACCENT),
    **dict.fromkeys(("markdown.block_quote", "markdown.link_url"), MUTED),
    "markdown.code": CODE,
    "markdown.table.header": f"bold {TEXT}",
}
SYNTAX_STYLES = {  # by Pygments' token types
    "Keyword": "syntax.keyword",
    "Operator.Word": "syntax.keyword",
    "Name.Tag": "syntax.keyword",
    "Literal.String": "syntax.string",
    "Literal.Number": "syntax.number",
    "Comment": "syntax.comment",
    "Name.Function": "syntax.function",
    "Name.Decorator": "syntax.function",
    "Name.Class": "syntax.type",
    "Keyword.Type": "syntax.type",
    "Keyword.Constant": "syntax.constant",
    "Name.Constant": "syntax.constant",
    "Name.Variable": "syntax.constant",
    "Generic.Inserted": GOOD,
    "Generic.Deleted": ERROR,
}

console = Console(color_system="truecolor", force_terminal=True, markup=False, emoji=False)
style = console.get_style
version = 0  # rises with each change of theme, for whoever keeps drawn text


def use(theme: Theme, *, has_colour: bool = True) -> RichTheme:
    """Draw with this theme from now on."""
    global version
    version += 1
    colours = theme.colours
    definitions = {
        **colours,
        **{f"category.{name}": colour for name, colour in theme.categories.items()},
        **{f"syntax.{name}": colour for name, colour in theme.syntax.items()},
        HIGHLIGHT: f"on {colours[HIGHLIGHT]}",
        FOUND: f"{colours['background']} on {colours[WARNING]}",
    }
    if not has_colour:
        definitions = dict.fromkeys(definitions, "none") | _WITHOUT_COLOUR
    styles = {
        f"{emphasis} {name}".strip(): Style.parse(emphasis) + Style.parse(definition)
        for name, definition in definitions.items()
        for emphasis in ("", "bold", "italic")
    }
    styles["surface"] = Style(bgcolor=colours["surface"])
    rich_theme = RichTheme({name: styles[role] for name, role in _MARKDOWN.items()} | styles)
    console.push_theme(rich_theme)
    return rich_theme


def for_stylesheets(theme: Theme) -> TextualTheme:
    colours = theme.colours
    return TextualTheme(
        name="sessiontui",
        primary=colours[ACCENT],
        accent=colours[ACCENT],
        success=colours[GOOD],
        warning=colours[WARNING],
        error=colours[ERROR],
        foreground=colours[TEXT],
        background=colours["background"],
        surface=colours["surface"],
        panel=colours["panel"],
        dark=theme.is_dark,
        variables={
            "muted": colours[MUTED],
            "faint": colours[FAINT],
            "input-selection-background": colours[HIGHLIGHT],
            "block-cursor-background": colours[HIGHLIGHT],
            "block-cursor-blurred-background": colours[HIGHLIGHT],
        },
    )


use(shipped_theme(DEFAULT_THEME))
