from sessiontui.config import Config
from sessiontui.session.xray import Xray
from sessiontui.ui.xray_app import XrayApp
from tests.session.transcripts import dialogue
from tests.support import until


async def test_following_a_running_session(tmp_path):
    path, lines = tmp_path / "t.jsonl", dialogue()
    path.write_bytes(b"".join(lines[:2]))
    app = XrayApp(Xray(path, Config(), is_growing=True).report, path)
    async with app.run_test() as pilot:
        await pilot.press("e", "p", "d", "m")
        with path.open("ab") as file:
            file.write(b"".join(lines[2:]))
        await until(lambda: "text 6" in [item.text for item in app.screen.rows.values])
        await pilot.press("t")
        assert "Size over time" in app.screen.view.entries[0].source
    assert path.read_bytes() == b"".join(lines)
