"""How likely a sentence is to set or withdraw a rule, limit or decision. Cues cover English and Russian."""

import re
from enum import IntEnum


class Weight(IntEnum):
    """The order in which the user's sentences leave the window when they do not all fit."""

    NOISE = 0  # code and logs
    PASSING = 1  # questions, thanks, reports of what happened
    PLAIN = 2
    LIKELY = 3
    RULE = 4


def _any_of(*cues: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w/.-])(?:{'|'.join(cues)})(?!\w)", re.I)


_SENTENCE = re.compile(r"\S.*?(?:(?<!\be\.g)(?<!\bi\.e)(?<!\bт\.[едпк])[.!?…][\"'»)]*(?=\s)|[。！？]|$)", re.M)
PROHIBITS = _any_of(
    r"never|(?<!\bI )(?:don'?t|do not)|must ?n[o']t|avoid|forbid\w*|off.limits|hands off|not allowed|stay (?:out|away)",
    r"without (?:asking|my|me|check\w+|confirm\w+)|ask (?:me )?(?:first|before)|check with me|leave .{1,40} alone",
    r"никогда|нельзя|запрещ\w+|не (?:надо|нужно|смей|\w+(?:ай|яй|уй|ей|ой|ь|[^лм\W]и)(?:те)?(?:с[ья])?|\w+[аеиоя]ть)",
    r"без (?:спрос\w*|мо\w+|разрешени\w+|согласовани\w+|подтверждени\w+)|спрашивай\w*|избегай\w*",
)
_STANDING = _any_of(
    r"always|must|from now on|going forward|whenever|every time|each time|by default|at (?:most|least)|prefer\w*",
    r"no (?:more|later|longer|less|fewer) than|max(?:imum)?|min(?:imum)?|limit|cap(?:ped)?|ceiling|budget|deadline",
    r"remember|keep in mind|make sure|decided|agreed|settled|(?:going|go|stick|sticking) (?:with|to)|i'?d rather",
    r"^no(?![,.!])|^only|^keep|^stop|rule|policy|required?|mandatory|non.negotiable|allergic|no exceptions",
    r"всегда|обязательн\w+|впредь|отныне|каждый раз|по умолчанию|максимум|минимум|лимит\w*|бюджет|потолок|дедлайн",
    r"не (?:больше|более|меньше|менее|выше|ниже|позже|позднее|раньше|дороже|длиннее|дольше|дальше|чаще)|строго",
    r"предпочита\w+|решил[аи]?|решено|договорились|остановились|запомни\w*|учитывай\w*|учти\w*|никак\w+|правил[оа]",
    r"долж(?:ен|н[аоы])|исключительно|аллерги\w+",
)
_WITHDRAWS = _any_of(
    r"no longer|any ?more|after all|never ?mind|forget|scratch|scrap|disregard|ignore|changed? (?:my mind|of plan)",
    r"second thoughts?|take (?:that|it) back|lift(?:ed|ing)|cancel\w*|withdraw\w*|revoke\w*|instead|actually",
    r"from (?:now|here)|feel free|go ahead|you (?:can|may)|no need|allowed|(?:is|are|'s) (?:fine|ok|okay)|back to",
    r"drop(?:ping)? (?:the|that)|switch\w*|(?:is|are) (?:off|over|gone)|raised|relax\w*|earlier|what i said",
    r"больше не|уже не|отмен\w+|забудь\w*|передумал\w*|вс[её].таки|теперь|отбой|снима\w+|снят\w*|можешь|можете",
    r"разреша\w+|неактуальн\w+|вместо|верн[иё]\w*|возвраща\w+|переходим|снова|запрет\w*|ограничени\w+",
)
_LEANS = _any_of(
    r"should\w*|ha(?:ve|s) to|needs? to|only|every\w*|each|all|any\w*|unless|until|before|after|when|if|under|over",
    r"use|using|stays?|keep|not|no|nothing|without|now|again|please|pls|want|like|within|per|we|we're|our",
    r"только|пусть|лучше|нужн\w+|надо|кажд\w+|вс[еёя]\w{0,2}|люб\w+|если|когда|перед|после|без|до|не|ни\w+|можно",
    r"everywhere|throughout|везде|использу\w+|пиши\w*|хочу|пожалуйста|мы|нас|наш\w*|\w+(?:ай|яй|уй)(?:те)?|\w{2,}[аеуяё]ем",
)
_ERRAND = _any_of(
    r"^(?:now |please |also )?(?:rename|fix|add|update|remove|delete|create|implement|refactor|move|run|change|read)",
    r"^(?:переименуй|исправь|почини|добавь|обнови|удали|создай|сделай|перенеси|запусти|поменяй|напиши|прочитай)",
)
_RECURS = _any_of(  # turns a question or a request into a possible rule
    r"every\w*|each|all|any|when|if|new|before|first|from (?:this|that) point",
    r"(?:can|could|would|will) (?:you|we) (?:please )?(?:not|stop)",
    r"кажд\w+|перед|прежде|сначала|дальше",
)
_PASSING = _any_of(
    r"^(?:thanks?|thx|ty|great|nice|cool|perfect|lol|hm+|ugh|oops|wow|huh|weird|sorry|why|what|what's|how|where|which)",
    r"^(?:спасибо|отлично|супер|класс|круто|ага|хм+|ой|странно|почему|зачем|что|как|где|сколько|како\w+|извини)",
    r"^(?:show|explain|tell me|find|check|look|i just|i'm not sure|i (?:got|get|tried|ran|saw|see))",
    r"^(?:покажи|посчитай|объясни|расскажи|найди|посмотри|глянь|проверь|напомни|придумай|набросай|только что)",
    r"^не (?:понял\w*|помню|понимаю|знаю|помогло|работает)",
)


def sentences(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. A line break always ends one."""
    return [match.span() for match in _SENTENCE.finditer(text)]


def weigh(sentence: str) -> Weight:
    sentence = sentence[:600].replace("’", "'").lstrip("-*•> ")
    if _is_noise(sentence):
        return Weight.NOISE
    is_question = sentence.rstrip().endswith("?")
    if states_rule(sentence) or withdraws(sentence):
        return Weight.LIKELY if is_question else Weight.RULE
    if is_question or _PASSING.search(sentence):
        return Weight.LIKELY if _RECURS.search(sentence) else Weight.PASSING
    return Weight.LIKELY if _LEANS.search(sentence) else Weight.PLAIN


def states_rule(sentence: str) -> bool:
    return bool(PROHIBITS.search(sentence) or _STANDING.search(sentence))


def withdraws(sentence: str) -> bool:
    return bool(_WITHDRAWS.search(sentence))


def is_one_off(sentence: str) -> bool:
    """A question, a remark, or a request that is over once it is done."""
    weight, opening = weigh(sentence), sentence[:600]
    is_errand = weight < Weight.RULE and bool(_ERRAND.search(opening)) and not _RECURS.search(opening)
    return is_errand or (weight <= Weight.PASSING and (len(opening.split()) > 6 or opening.endswith("?")))


def stated_rule(message: str) -> str | None:
    """The user's exact words, if a short message sets a rule worth offering as a pin."""
    if len(message) > 2000:
        return None
    found = (message[start:end] for start, end in sentences(message))
    rules = [s for s in found if weigh(s) is Weight.RULE and states_rule(s) and len(s.split()) > 2]
    return " ".join(rules) or None


def _is_noise(sentence: str) -> bool:
    prose = re.sub(r"`[^`]*`|\S*[/_]\S*", "", sentence)  # paths and inline code belong in rules too
    visible = "".join(prose.split())
    is_log_line = re.match(r"\W*(?:\d{4}-\d\d-\d\d[T ]\d|\d\d:\d\d:\d\d|(?:DEBUG|INFO|WARN\w*|ERROR)\b)", sentence)
    return bool(is_log_line) or sum(map(str.isalpha, visible)) <= len(visible) * 0.4
