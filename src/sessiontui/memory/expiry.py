"""When a pin ends, from what people type: "2h", "until Friday", "2027-03-01", "до пятницы"."""

import calendar
import re
from contextlib import suppress
from datetime import datetime, time, timedelta

from sessiontui.errors import UserError
from sessiontui.text import CONVERTIBLE_YEARS

_SPAN = re.compile(r"(\d{1,4}(?:[.,]\d+)?)\s*(minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?|w)(?![a-z])")
_TEMPORARY = re.compile(
    r"\b(?:(?P<week>this week|на этой неделе|всю эту неделю)|(?P<next_week>next week|на следующей неделе)"
    r"|(?P<month>this month|в этом месяце)|today|tonight|сегодня"
    r"|(?:until|till|до|for the next|на ближайшие) (?P<until>[\w-]+(?: [\w-]+)?))\b",
    re.I,
)
_NO_END = re.compile(r"\b(?:from|since|starting|agreed|said|always|начиная|договорились|всегда)\b", re.I)
_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "few": 4, "две": 2, "два": 2, "три": 3}
_LONGEST_PHRASE = 100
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
    if len(typed) > _LONGEST_PHRASE:
        raise UserError(f"A time is at most {_LONGEST_PHRASE} characters. Try 2h, Friday or YYYY-MM-DD.")
    phrase = re.sub(r"^(?:until|till|for|in|до|на)\s+", "", typed.strip().lower())
    if re.search(r"\d+[/.]\d+[/.]\d+|\d+/\d+|^\d+\.\d+$|^\d+$", phrase):
        raise UserError(f"{typed!r} is ambiguous. Write a date as YYYY-MM-DD, and a duration as 2h or 3d.")
    for russian, english in _RUSSIAN.items():
        phrase = re.sub(rf"(?<![а-яё]){russian}\b", f" {english}", phrase)
    phrase = " ".join(phrase.replace("half an hour", "30m").replace("полчаса", "30m").split())
    if re.fullmatch(rf"(?:{_SPAN.pattern}\s*)+", phrase):
        expires = now + sum(float(n.replace(",", ".")) * _SECONDS[unit[0]] for n, unit in _SPAN.findall(phrase))
    else:
        expires = _timestamp(_moment(typed, phrase, datetime.fromtimestamp(now)))
    if expires <= now:
        raise UserError(f"{typed!r} is in the past.")
    return expires


def _moment(typed: str, phrase: str, now: datetime) -> datetime:
    import parsedatetime

    try:
        moment, has_time = datetime.fromisoformat(phrase), ":" in phrase
    except ValueError:
        parser = parsedatetime.Calendar(version=parsedatetime.VERSION_CONTEXT_STYLE)
        readings = None
        with suppress(TypeError, ValueError, OverflowError):  # it trips over numbers too large for a date
            readings = parser.nlp(phrase, now)
        moment, found, start, end, _ = (readings or [(now, None, 0, 0, "")])[0]
        if not found or end - start < len(phrase):  # half understood is worse than refused
            raise UserError(f"Cannot read {typed!r} as a time. Try 2h, Friday or YYYY-MM-DD.") from None
        has_time = found.hasTime
        if not found.hasDate and moment <= now:
            moment += timedelta(days=1)
    return moment if has_time else datetime.combine(moment, time(23, 59, 59))


def _timestamp(moment: datetime) -> float:
    """People write 9999-12-31 for "never"."""
    year = min(max(moment.year, CONVERTIBLE_YEARS[0]), CONVERTIBLE_YEARS[-1])
    return (moment if moment.year == year else datetime(year, 12, 31)).timestamp()


def implied_expiry(sentence: str, said_at: float) -> float | None:
    """When an instruction such as "no mornings this week" ends. None if it names no end, or may not mean one.

    Only its first clause counts: in "never push, we lost a day to that this week" the time belongs to the reason.
    """
    clause = re.split(r"[,;:(]| [—–-] | because | потому ", sentence[:600])[0]
    if not (limit := _TEMPORARY.search(clause)) or _NO_END.search(sentence[:600]):
        return None
    said = datetime.fromtimestamp(said_at)
    if limit["until"]:
        if limit[0].lower().startswith("до ") and limit["until"][0].isdigit():
            return None  # "до 3 дней" is an amount
        words = [str(_NUMBERS.get(word.lower(), word)) for word in limit["until"].split()]
        for phrase in (" ".join(words), words[0]):
            with suppress(UserError):  # as for "until the tests pass"
                if not re.fullmatch(r"noon|midnight|\d+ ?[ap]m\b.*", phrase, re.I):
                    return parse_expiry(phrase, said_at)
        return None
    if limit["month"]:
        days = calendar.monthrange(said.year, said.month)[1] - said.day
    elif limit["week"] or limit["next_week"]:
        days = (6 if limit["week"] else 13) - said.weekday()
    else:
        days = 0
    return datetime.combine(said + timedelta(days), time(23, 59, 59)).timestamp()


def day(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d}"


def written_date(text: str) -> float | None:
    """A date in a file, year first. A day alone lasts to its end."""
    spelt = re.sub(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)", lambda m: f"{m[1]}-{m[2]:0>2}-{m[3]:0>2}", text.strip())
    try:
        moment = datetime.fromisoformat(spelt if ":" in spelt else f"{spelt} 23:59:59")
        return _timestamp(moment)
    except ValueError:
        return None
