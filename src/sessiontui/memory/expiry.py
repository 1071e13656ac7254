"""When a pin ends, from what people type: "2h", "until Friday", "2027-03-01", "до пятницы"."""

import re
from datetime import datetime, time, timedelta

from sessiontui.errors import UserError

_SPAN = re.compile(r"(\d{1,4}(?:[.,]\d+)?)\s*(minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?|w)(?![a-z])")
_SECONDS = {"m": 60, "h": 3600, "d": 86400, "w": 604800}
_RUSSIAN = {
    r"понедельник\w*": "monday",
    r"вторник\w*": "tuesday",
    r"сред[аыу]": "wednesday",
    r"четверг\w*": "thursday",
    r"пятниц\w": "friday",
    r"суббот\w": "saturday",
    r"воскресень\w": "sunday",
    "завтра": "tomorrow",
    "сегодня": "today",
    r"м(?:ин\w*)?": "minutes",
    r"ч(?:ас\w*)?": "hours",
    r"д(?:ень|н\w*)?": "days",
    r"н(?:ед\w*)?": "weeks",
}


def parse_expiry(typed: str, now: float) -> float:
    """A day without a time means the end of that day: a rule had better last too long than lapse early."""
    phrase = re.sub(r"^(?:until|till|for|in|до|на)\s+", "", typed.strip().lower())
    if re.search(r"\d+[/.]\d+[/.]\d+|\d+/\d+|^\d+\.\d+$|^\d+$", phrase):
        raise UserError(f"{typed!r} is ambiguous. Write a date as YYYY-MM-DD, and a duration as 2h or 3d.")
    for russian, english in _RUSSIAN.items():
        phrase = re.sub(rf"(?<![а-яё]){russian}\b", f" {english}", phrase)
    phrase = " ".join(phrase.replace("half an hour", "30m").replace("полчаса", "30m").split())
    if re.fullmatch(rf"(?:{_SPAN.pattern}\s*)+", phrase):
        expires = now + sum(float(n.replace(",", ".")) * _SECONDS[unit[0]] for n, unit in _SPAN.findall(phrase))
    else:
        expires = _moment(typed, phrase, datetime.fromtimestamp(now)).timestamp()
    if expires <= now:
        raise UserError(f"{typed!r} is in the past.")
    return expires


def _moment(typed: str, phrase: str, now: datetime) -> datetime:
    import parsedatetime

    try:
        moment, has_time = datetime.fromisoformat(phrase), ":" in phrase
    except ValueError:
        calendar = parsedatetime.Calendar(version=parsedatetime.VERSION_CONTEXT_STYLE)
        moment, found, start, end, _ = (calendar.nlp(phrase, now) or [(now, None, 0, 0, "")])[0]
        if not found or end - start < len(phrase):  # half understood is worse than refused
            raise UserError(f"Cannot read {typed!r} as a time. Try 2h, Friday or YYYY-MM-DD.") from None
        has_time = found.hasTime
        moment += timedelta(days=not found.hasDate and moment <= now)
    return moment if has_time else datetime.combine(moment, time(23, 59, 59))
