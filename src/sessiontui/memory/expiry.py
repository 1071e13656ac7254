"""When a pin ends, from what people type: "2h", "until Friday", "2027-03-01", "до пятницы"."""

import re
from datetime import datetime, time

from sessiontui.errors import UserError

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
    import parsedatetime

    phrase = re.sub(r"^(?:until|till|for|in|до|на)\s+", "", typed.strip().lower())
    if re.search(r"\d+[/.]\d+[/.]\d+|\d+/\d+|^\d+\.\d+$|^\d+$", phrase):
        raise UserError(f"{typed!r} is ambiguous. Write a date as YYYY-MM-DD, and a duration as 2h or 3d.")
    for russian, english in _RUSSIAN.items():
        phrase = re.sub(rf"(?<![а-яё]){russian}\b", f" {english}", phrase)
    try:
        moment, has_time = datetime.fromisoformat(phrase), ":" in phrase
    except ValueError:
        calendar = parsedatetime.Calendar(version=parsedatetime.VERSION_CONTEXT_STYLE)
        moment, found = calendar.parseDT(phrase.strip(), datetime.fromtimestamp(now))
        if not found.hasDateOrTime:
            raise UserError(f"Cannot read {typed!r} as a time. Try 2h, Friday or YYYY-MM-DD.") from None
        has_time = found.hasTime or bool(re.fullmatch(r"\d+\s*(?:d|w|days?|weeks?)", phrase))
    expires = (moment if has_time else datetime.combine(moment, time(23, 59, 59))).timestamp()
    if expires <= now:
        raise UserError(f"{typed!r} is in the past.")
    return expires
