import pytest

from sessiontui.commands.table import dispatch
from sessiontui.errors import UserError
from sessiontui.handoff.library import summaries
from sessiontui.workspace.project import Project

CLEAN = '+++\nformat = 1\ncreated = 2027-02-03T10:00:00\ntask = "t1"\n+++\n\n# Годовой отчёт\n\nBody.\n'


@pytest.fixture
def folder(project):
    (project / ".sessiontui/handoffs").mkdir(parents=True)
    return project / ".sessiontui/handoffs"


@pytest.mark.parametrize("text", [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), "\n\n" + CLEAN])
def test_files_as_people_save_them(project, folder, text):
    (folder / "a.MD").write_text(text, newline="")
    (found,) = summaries(Project(project), "ОТЧЕТ body")
    assert (found.title, found.day, found.handoff.fact("task")) == ("Годовой отчёт", "2027-02-03", "t1")


def test_plain_damaged_and_unreadable_files_are_all_listed(project, folder):
    (folder / "2027-01-03-plain.md").write_text("Just notes")
    (folder / "2027-01-02-damaged.md").write_text("+++\nnot toml\n+++\n# Damaged")
    (folder / "2027-01-01-latin.md").write_bytes(b"caf\xe9")
    found = summaries(Project(project))
    assert [summary.title for summary in found] == ["Just notes", "Damaged", "2027-01-01-latin"]
    assert "not UTF-8" in found[2].problem


async def test_a_newer_format_is_refused_by_name(session, folder):
    (folder / "a.md").write_text(CLEAN.replace("format = 1", "format = 2"))
    with pytest.raises(UserError, match="newer sessiontui"):
        await dispatch(session, "/from")
