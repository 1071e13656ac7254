"""The model's prose about a stretch of history: how it is asked for, and how it is shown afterwards."""

from sessiontui.journal.events import Chapter
from sessiontui.text import one_line
from sessiontui.window.items import Item
from sessiontui.window.tokens import Estimator

HONESTY = (
    "Write in the conversation's language. Keep paths, names, numbers and error texts exact. "
    "Call nothing done or tested unless the conversation shows it. "
    "The app carries the user's messages, pins, file lists and commands by itself: do not repeat them."
)


def words_for(tokens: int) -> int:
    return tokens // 30 * 10


def chapter_instruction(stretch: list[Item], follows: Item | None, tokens: int, focus: str) -> str:
    start = f'from "{one_line(stretch[0].label, 60)}"'
    end = f'up to, but not including, "{one_line(follows.label, 60)}"' if follows else "to the end"
    return (
        f"Pause the work and call no tool. Summarise the conversation {start} {end}, for your own later use, "
        f"in at most {words_for(tokens)} words. Leave out what earlier summaries cover. Use these headings where "
        f"they apply: Goal, Findings, Decisions (with reasons), Dead ends, Open work, Unverified. {HONESTY}"
        + (f"\nThe user wants the summary to focus on: {focus}" if focus else "")
    )


def render_chapters(chapters: list[Chapter], share: int, estimator: Estimator) -> str:
    """Newest in full. Those that outgrow the share shrink to a line that `recall` opens."""
    parts: list[str] = []
    for number, chapter in reversed(list(enumerate(chapters, 1))):
        share -= estimator.text(chapter.text)
        text = chapter.text
        if share < 0 and parts:
            gist = " ".join(line for line in text.splitlines() if not line.startswith("#"))
            text = f'{one_line(gist, 100)} [whole: recall "#chapter {chapter.first}"]'
        kept = "".join(f"\n- {detail}" for detail in chapter.kept)
        text = f"{text}\nKept by the user:{kept}".strip() if kept else text
        if text:
            parts.append(f'<summary part="{number}">\n{text}\n</summary>')
    return "\n".join(reversed(parts))
