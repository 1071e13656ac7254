"""The app's colours."""

from textual.theme import Theme

TEXT = "#d5d9e4"
MUTED = "#8089a3"
FAINT = "#4a5168"
ACCENT = "#7aa8ff"
GOOD = "#8fd18a"
WARNING = "#f0bd6a"
ERROR = "#f78a92"
CODE = "#7fd4d0"
HIGHLIGHT = "#33406b"

THEME = Theme(
    name="sessiontui",
    primary=ACCENT,
    accent=ACCENT,
    success=GOOD,
    warning=WARNING,
    error=ERROR,
    foreground=TEXT,
    background="#14161f",
    surface="#1b1e2a",
    panel="#252a3a",
    variables={"muted": MUTED, "faint": FAINT, "input-selection-background": HIGHLIGHT},
)

# Each category has a glyph of its own as well, so the bar reads without colour.
CATEGORY_LOOKS = {
    "system": ("█", "#8089a3"),
    "tools": ("▓", "#a9b1cb"),
    "memory": ("▤", "#7fd4d0"),
    "pins": ("●", "#f78a92"),
    "summary": ("▚", "#e5d57c"),
    "user": ("■", "#7aa8ff"),
    "assistant": ("▆", "#8fd18a"),
    "thinking": ("░", "#bd9cf5"),
    "tool_calls": ("▞", "#d99a6c"),
    "tool_output": ("▒", "#f0bd6a"),
    "documents": ("▥", "#6cc0e8"),
    "images": ("▦", "#ee93d0"),
    "unattributed": ("▃", "#6b7390"),
}
