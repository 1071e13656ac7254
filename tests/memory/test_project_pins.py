from datetime import datetime

import pytest

from sessiontui.errors import UserError
from sessiontui.memory.expiry import day, implied_expiry, parse_expiry
from sessiontui.memory.project_pins import change_project_pins, project_pin, read_project_pins
from sessiontui.workspace.project import Project

MONDAY = datetime(2027, 3, 1, 9).timestamp()


@pytest.fixture
def memory(project):
    (project / ".sessiontui").mkdir()
    return project / ".sessiontui" / "memory.md"


def test_pins_round_trip_and_the_rest_of_the_file_stays(project, memory):
    memory.write_text("# Memory\n\n## Pins\nOur note.\n- Theirs\n\n## Facts\n- A fact\n")
    pins = [project_pin("two\n\n  - lines\n# here", MONDAY, "ask bash(git push)"), project_pin("ёж", None, "")]
    change_project_pins(Project(project), lambda old: old + pins)
    accepted, waiting = read_project_pins(Project(project))
    assert (accepted, [pin.text for pin in waiting]) == (pins, ["Theirs"])
    assert memory.read_text().startswith("# Memory\n\n## Pins\nOur note.\n- Theirs\n- two")
    assert memory.read_text().endswith("\n\n## Facts\n- A fact\n")


@pytest.mark.parametrize(
    "text", ["\ufeff## Pins\r\n- One\r\n- Two", "# PINS: \n\n\n* One  \n\n* Two\n\n", "##\xa0pins\n1.\xa0One\n2. Two"]
)
def test_files_as_people_save_them(project, memory, text):
    memory.write_text(text, newline="")
    assert [pin.text for pin in read_project_pins(Project(project))[1]] == ["One", "Two"]


@pytest.mark.parametrize(
    ("typed", "moment"),
    [
        ("2h", "2027-03-01 11:00"),
        ("for 90 min", "2027-03-01 10:30"),
        ("1h30m", "2027-03-01 10:30"),
        ("1,5 часа", "2027-03-01 10:30"),
        ("8am", "2027-03-02 08:00"),
        ("tomorrow", "2027-03-02 23:59"),
        ("3d", "2027-03-04 09:00"),
        ("until Friday", "2027-03-05 23:59"),
        ("до пятницы", "2027-03-05 23:59"),
        ("на 2 часа", "2027-03-01 11:00"),
        ("2027-04-02", "2027-04-02 23:59"),
        ("2027-04-02 08:15", "2027-04-02 08:15"),
        ("April 2", "2027-04-02 23:59"),
    ],
)
def test_expiry(typed, moment):
    assert f"{datetime.fromtimestamp(parse_expiry(typed, MONDAY)):%Y-%m-%d %H:%M}" == moment


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("04/05/2027", "ambiguous"), ("5", "ambiguous"), ("two and a bit hours", "Cannot read"), ("2020-01-01", "past")],
)
def test_bad_expiry(typed, cause):
    with pytest.raises(UserError, match=cause):
        parse_expiry(typed, MONDAY)


@pytest.mark.parametrize(
    ("sentence", "last_day"),
    [
        ("No meetings today", "2027-03-01"),
        ("Сегодня отвечай кратко", "2027-03-01"),
        ("No mornings next week", "2027-03-14"),
        ("Answer in French for the next two weeks", "2027-03-15"),
        ("No deploys until March 20", "2027-03-20"),
        ("Не деплой до пятницы включительно", "2027-03-05"),
        ("Never force-push, we lost a day to that this week.", None),
        ("Always use Decimal as we agreed this week.", None),
        ("From today only use pnpm", None),
        ("Don't merge until the tests pass", None),
        ("No calls until 10am", None),
        ("Срок доставки до 3 дней", None),
    ],
)
def test_implied_expiry(sentence, last_day):
    expires = implied_expiry(sentence, MONDAY)
    assert (expires and day(expires)) == last_day
