import os
from itertools import combinations

import pytest
from textual.color import Color, rgb_to_lab

from sessiontui.errors import UserError
from sessiontui.journal.events import Category
from sessiontui.theme_files import own_themes_dir, theme_names
from sessiontui.ui.themes import load_theme, shipped_theme
from tests.support import configure, until
from tests.ui.driver import running_app

SHIPPED = ["colour-blind", "dark", "high-contrast", "light"]
INKS = ("text", "muted", "accent", "good", "warning", "error", "code")
# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
DEFICIENCIES = {
    "protanopia": ((0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)),
    "deuteranopia": ((0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)),
    "tritanopia": ((1.256, -0.077, -0.179), (-0.078, 0.931, 0.148), (0.005, 0.691, 0.304)),
}


def linear(colour):
    return [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in Color.parse(colour).normalized]


def contrast(*pair):
    """As WCAG 2 defines it."""
    dark, light = sorted(0.2126 * r + 0.7152 * g + 0.0722 * b for r, g, b in map(linear, pair))
    return (light + 0.05) / (dark + 0.05)


def as_seen(colour, matrix):
    mixed = (sum(weight * c for weight, c in zip(row, linear(colour), strict=True)) for row in matrix)
    return rgb_to_lab(Color(*(round(255 * min(1, max(0, c)) ** (1 / 2.2)) for c in mixed)))


def write_theme(name, text):
    own_themes_dir().mkdir(parents=True, exist_ok=True)
    (own_themes_dir() / name).write_bytes(text.encode())


@pytest.mark.parametrize("name", SHIPPED)
def test_text_has_enough_contrast(name):
    theme, least = shipped_theme(name), 7 if name == "high-contrast" else 4.5
    colours = theme.colours
    pairs = [(colours[ink], colours[paper]) for ink in INKS for paper in ("background", "surface", "panel")]
    pairs += [(ink, colours["background"]) for ink in theme.categories.values()]
    pairs += [(ink, colours["surface"]) for ink in theme.syntax.values()]
    pairs += [(colours["text"], colours["highlight"])]
    assert [pair for pair in pairs if contrast(*pair) < least] == []
    assert min(contrast(colours[ink], colours["highlight"]) for ink in INKS) >= 3
    assert list(theme.categories) == list(Category)
    assert (colours.keys(), theme.syntax.keys()) == (
        shipped_theme("dark").colours.keys(),
        shipped_theme("dark").syntax.keys(),
    )


def test_the_colour_blind_theme_keeps_good_warning_and_error_apart():
    def closest(name):
        signals = [shipped_theme(name).colours[role] for role in ("good", "warning", "error")]
        return min(
            sum((x - y) ** 2 for x, y in zip(as_seen(a, matrix), as_seen(b, matrix), strict=True)) ** 0.5
            for matrix in DEFICIENCIES.values()
            for a, b in combinations(signals, 2)
        )

    assert closest("colour-blind") > 20 > closest("dark")


def test_own_themes_are_filled_up_from_a_shipped_one(project):
    write_theme("Paper.TOML", '\ufeff[colours]\r\nBackground = "#FFF"\r\n')
    write_theme("sharp.toml", 'base = "High-Contrast"\n[syntax]\nstring = "#123456"')
    write_theme("light.toml", '[categories]\nuser = "#000000"')
    assert theme_names() == [*SHIPPED, "paper", "sharp"]
    assert load_theme("PAPER").colours == shipped_theme("light").colours | {"background": "#ffffff"}
    assert load_theme("sharp").syntax == shipped_theme("high-contrast").syntax | {"string": "#123456"}
    assert load_theme("light").categories == shipped_theme("light").categories | {"user": "#000000"}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("[colours", "line 1|end of document"),
        ('[colours]\naccent = "bluish"', 'accent needs a colour like "#7aa8ff", not "bluish"'),
        ("[colours]\naccent = 3", "accent needs a colour"),
        ('[colours]\nacent = "#fff"', "has no acent. It takes: text, muted"),
        ('[colors]\naccent = "#fff"', "unknown field `colors`"),
        ('base = "mine"', 'the base "mine" is not one of'),
    ],
)
def test_a_broken_theme_is_refused_with_the_cause(project, text, reason):
    write_theme("mine.toml", text)
    with pytest.raises(UserError, match=f"mine.toml: .*({reason})"):
        load_theme("mine")


async def test_saving_the_config_or_the_theme_recolours_what_is_on_screen(project, api, clock):
    api.script("# Title\n\n```python\nimport os\n```")
    async with running_app(project, clock, (140, 40)) as ui:
        await ui.send("hello")
        await ui.sees("import os")
        assert ui.style_of("import").color.name == shipped_theme("dark").syntax["keyword"]

        write_theme("mine.toml", '[colours]\nbackground = "#ffffff"\n[syntax]\nkeyword = "#010203"')
        await ui.send("/set theme mine")
        await until(lambda: ui.style_of("import").color.name == "#010203")
        light = shipped_theme("light")
        assert ui.style_of("Title").bgcolor.name == "#ffffff"
        assert ui.style_of("inspect").color.name == light.colours["muted"]
        assert ui.style_of("■").color.name == light.categories["user"]

        write_theme("mine.toml", '[colours]\naccent = "oops"')
        await ui.sees("accent needs")
        assert ui.style_of("import").color.name == "#010203"

        write_theme("mine.toml", '[colours]\naccent = "#aabbcc"')
        await until(lambda: ui.style_of("Title").color.name == "#aabbcc")
        await until(lambda: "accent needs" not in ui.text)

        configure('theme = "light"')
        await until(lambda: ui.style_of("Title").color.name == light.colours["accent"])


async def test_an_unknown_theme_at_the_start_is_named_and_the_app_goes_on(project, api, clock):
    configure('theme = "solar"')
    api.script("Still here.")
    async with running_app(project, clock, (140, 40)) as ui:
        await ui.sees('There is no theme "solar"')
        await ui.send("hello")
        await ui.sees("Still here.")


async def test_without_colour_the_cursor_and_the_current_row_still_show(project, clock):
    os.environ["NO_COLOR"] = "1"
    async with running_app(project, clock) as ui:
        await ui.press(*"qzx", "left")
        await until(lambda: ui.style_of("qz") and any(part.text == "x" and part.style.reverse for part in ui.segments))
        await ui.press("ctrl+o")
        await ui.sees("by size")
        assert ui.style_of("› ").reverse
        colours = {colour for part in ui.segments if part.style for colour in (part.style.color, part.style.bgcolor)}
        assert {colour.name for colour in colours if colour} == {"default"}
