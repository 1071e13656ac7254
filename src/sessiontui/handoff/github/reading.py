"""An issue and its newest handoff as one summary. Anyone may have written them, and a model may have, loosely."""

import json
import re

from sessiontui.handoff import document as doc
from sessiontui.handoff import sections
from sessiontui.handoff.document import Handoff
from sessiontui.handoff.github.api import Issue, Post
from sessiontui.handoff.sections import Section
from sessiontui.text import bullets, one_line, printable

_MARKER = re.compile(r"(?:.*\n){0,3}? {0,3}<!--\s*github-handoff\b", re.I)
_METADATA = re.compile(r"^<!-- sessiontui (\{.{0,3000}\}) -->", re.M)
_CODE_OR_HIDDEN = re.compile(r"(^```.*?^```|`[^`\n]+`)|^<!--.*?(?:-->|\Z)|<!--.*?-->|(<!--.*)", re.S | re.M)
_WRAPPED = re.compile(r"(`{3,})\w*\n(\s*<!--.*)\n\1", re.S)
_HEADINGS = {
    doc.GOAL: "goal|цель|цель задачи",
    doc.DONE_WHEN: "done when|(?:done|acceptance) criteria|definition of done|критери[ий] (?:готов|заверш|приемк).*",
    doc.DECISIONS: "decisions(?: and constraints)?|constraints|limits|решения(?: и ограничения)?|ограничения",
    doc.DEAD_ENDS: "dead ends|тупики",
    doc.CONTINUE: "prompt to continue|промпт.*",
    "Next goal": "цель следующей сессии",
    "Context": "контекст",
    "Result": "результат(?: текущей)?(?: сессии)?",
    "State": "(?:актуальное |текущее )?состояние",
    "Verification": "проверка",
    "Next step": "(?:ближайший|следующий) шаг",
    "Open questions": "открытые вопросы",
    "Files and links": "файлы и ссылки",
    "": r"handoff(?:\W+\d[\d./-]*)?",
}
_BRANCH = re.compile(r"[\w./+@#-]{1,100}")
_COMMIT = re.compile(r"[0-9a-f]{4,64}")


def newest_handoff(comments: list[Post]) -> Post | None:
    return next((post for post in reversed(comments) if _MARKER.match(post.text.lstrip("\ufeff \r\n"))), None)


def as_handoff(issue: Issue, comment: Post | None) -> Handoff:
    """The issue's goal and done criteria are the contract. A comment adds to them, and cannot replace them."""
    title = one_line(issue.title, 200)
    stated, reported = _sections(issue.text), _sections(comment.text) if comment else []
    found: dict[str, str] = {}
    decisions: list[str] = []
    for is_issue, parts in ((True, stated), (False, reported)):
        for heading, text in parts:
            if _is(heading, doc.USER_WORDS) or _is(heading, doc.PINS):  # not this user's words, nor pins here
                decisions += [f"Quoted on GitHub: {line}" for line in _listed(text) if line not in decisions]
            elif heading == doc.DECISIONS:
                decisions += _listed(text)
            elif heading != doc.CONTINUE and text not in ("", "Not stated.", found.get(heading)):
                if is_issue and heading not in (doc.GOAL, doc.DONE_WHEN, doc.DEAD_ENDS):
                    heading = f"Issue: {heading or 'description'}"
                elif not is_issue and heading in (doc.GOAL, doc.DONE_WHEN) and heading in found:
                    heading = f"Handoff: {heading}"
                heading = heading or "Handoff"
                found[heading] = f"{found.get(heading, '')}\n{text}".strip("\n")
    kept = [line for line in dict.fromkeys(decisions) if line != "Not stated."]
    default_goal = f"{title.lstrip('#`~ ')} ({issue.html_url})"
    parts = list({doc.GOAL: default_goal, **found, doc.DECISIONS: bullets(kept)}.items())
    body = printable(f"# {title}\n\n{credit(issue, comment)}\n\n{sections.join(parts, '##')}")
    return Handoff.of(re.sub(r"<(?=[\s/]*handoff)", "&lt;", body, flags=re.I), _facts(comment))


def credit(issue: Issue, comment: Post | None) -> str:
    closed = ", and is closed" if issue.state == "closed" else ""
    opened = f"The issue is by {issue.author}{closed}."
    if comment is None:
        return f"{opened} It has no handoff."
    return f"{opened} Its newest handoff is by {comment.author}, {comment.created_at[:10]}: {comment.html_url}"


def _sections(text: str) -> list[Section]:
    """Without HTML comments, which nobody who read the issue on GitHub has seen."""
    text = printable(text).strip("\ufeff \n")
    text = wrapped[2] if (wrapped := _WRAPPED.fullmatch(text)) else text
    visible = _CODE_OR_HIDDEN.sub(lambda match: match[1] or match[2] or "", text)
    # The space keeps a line of a code block from passing for one of our headings.
    return [(_ours(heading), re.sub(r"(?m)^(?=##)", " ", part)) for heading, part in sections.split(visible)]


def _ours(heading: str) -> str:
    plain = " ".join(re.sub(r"^\W+|\([^()]*\)", "", heading[:200].casefold().replace("ё", "е")).split()).strip(" *_:.#")
    return next((ours for ours, names in _HEADINGS.items() if re.fullmatch(names, plain)), heading)


def _is(heading: str, ours: str) -> bool:
    return bool(doc.section(f"## {heading}\ntext", ours))


def _listed(text: str) -> list[str]:
    return doc.listed_under(f"## List\n{text.replace('</handoff>', '&lt;/handoff>')}", "List")


def _facts(comment: Post | None) -> dict[str, object]:
    """Only what the check against git needs. A task or session named there would reach into the journal."""
    try:
        metadata = json.loads(_METADATA.findall(comment.text if comment else "")[-1])
    except (IndexError, ValueError, RecursionError):
        return {}
    shapes = {"branch": _BRANCH, "commit": _COMMIT}
    given = {name: metadata.get(name) for name in shapes}
    return {name: value for name, value in given.items() if isinstance(value, str) and shapes[name].fullmatch(value)}
