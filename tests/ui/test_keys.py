import pytest

from sessiontui.errors import UserError
from sessiontui.ui.keys import key_label, keymap
from tests.support import configure, until
from tests.ui.driver import running_app


def test_keys_may_be_listed_swapped_removed_and_spelt_loosely():
    keys = keymap({"/Inspect": "Ctrl-T, F6,f6", "pin": "^O", "help": "", "cost": "shift + ctrl + F2"})
    assert [keys[name] for name in ("inspect", "pin", "help", "cost", "compact")] == [
        ("ctrl+t", "f6"),
        ("ctrl+o",),
        (),
        ("ctrl+shift+f2",),
        ("ctrl+r",),
    ]


@pytest.mark.parametrize(
    ("name", "key", "reason"),
    [
        ("inspct", "f6", "no command inspct. Did you mean inspect"),
        ("pin", "hyper+banana", "pin has the unknown key hyper"),
        ("pin", "f25", "unknown key f25"),
        ("cost", "ctrl+o", "would run both inspect and cost"),
        ("pin", "p", "cannot have p, which is needed for typing"),
        ("pin", "alt+p", "needed for typing"),
        ("pin", "enter", "needed for typing"),
        ("pin", "ctrl+w", "edits the draft"),
        ("pin", "ctrl+m", "is Enter"),
    ],
)
def test_a_bad_binding_is_refused_by_name(name, key, reason):
    with pytest.raises(UserError, match=reason):
        keymap({name: key})


async def test_rebound_keys_work_and_every_hint_follows(project, clock):
    configure('[keys]\ninspect = "f6, ctrl+q"\nquit = "f10"\nhelp = ""')
    async with running_app(project, clock, (140, 40)) as ui:
        await ui.sees("F6 inspect")
        await ui.sees("/help help")
        assert "F1" not in ui.text
        await ui.press("ctrl+o")
        assert ui.app.screen is ui.app.chat
        await ui.press("ctrl+q")
        await ui.sees("by size")
        await ui.press("escape", "ctrl+c")
        await ui.sees("F10 quits.")

        configure('[keys]\ninspect = "x"')
        await ui.sees("inspect cannot have x")
        assert key_label("inspect") == "F6"

        configure('[keys]\nquit = "f9"')
        await ui.sees("^o inspect")
        await ui.press("f9")
        await until(lambda: ui.app.return_code == 0)


async def test_bad_keys_at_the_start_leave_the_usual_ones(project, clock):
    configure('[keys]\ncost = "ctrl+o"')
    async with running_app(project, clock, (140, 40)) as ui:
        await ui.sees("would run both")
        await ui.press("ctrl+o")
        await ui.sees("by size")
