"""The permission rule that would enforce a pinned prohibition."""

import re

from sessiontui.compaction.rules import PROHIBITS
from sessiontui.errors import UserError
from sessiontui.tools.rules import Rule

_WANTS_ASKING = re.compile(r"\b(?:ask|without|unless|confirm|check with|спрос|спраш|без |согласов|подтвер)", re.I)
_ABOUT_READING = re.compile(r"\b(?:read|open|look|чита|открыва|смотр)", re.I)
_PATH = re.compile(r"(?<![\w:/])(?:[\w.*~-]+/[\w./*-]*|\.[a-z]{3,}[\w.]*|[\w*-]{2,}\.[a-z]{2,5}\b)")
_COMMANDS = {
    r"force.push|push (?:-f|--force)": "git push",
    r"\bpush|пуш": "git push",
    r"\bcommit(?:ting)?\b|коммит[иья]": "git commit",
    r"\brebas|ребейз": "git rebase",
    r"\bmerg(?:e|ing)\b|м[её]рд?ж": "git merge",
    r"\bsudo\b": "sudo",
    r"\brm\b|\bdelet\w+ (?:any )?files|удаля\w+ файл": "rm",
}


def parse_guard(guard: str) -> tuple[str, Rule]:
    """("ask", rule) from "ask bash(git push)"."""
    answer, _, rule = guard.strip().partition(" ")
    if answer.lower() not in ("ask", "deny"):
        raise UserError(f"{guard!r} must start with ask or deny, as in: ask bash(git push)")
    return answer.lower(), Rule.parse(rule)


def suggest_guard(text: str) -> str:
    """A guard for the user to accept or change, or nothing if the text forbids nothing that a rule can name."""
    if not PROHIBITS.search(text.replace("’", "'")):
        return ""
    answer = "ask" if _WANTS_ASKING.search(text) else "deny"
    quoted = re.search(r"`([\w-]+(?: [\w./=-]+)*)`", text)
    if quoted and (" " in quoted[1] or re.search(r"\brun|запуска", text, re.I)):
        return f"{answer} bash({quoted[1]})"
    if command := next((name for cue, name in _COMMANDS.items() if re.search(cue, text, re.I)), None):
        return f"ask bash({command})"  # a sentence usually forbids only some uses, as in "never push to main"
    if path := _PATH.search(text[:2000]):
        return f"{answer} {'read' if _ABOUT_READING.search(text) else 'write'}({path[0].rstrip('.')})"
    return ""
