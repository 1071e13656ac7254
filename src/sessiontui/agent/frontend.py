"""What the core tells a front end, and what it may ask of the user through one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from sessiontui.compaction.plan import Plan
from sessiontui.journal.events import Edited
from sessiontui.policy.quotes import EditQuote


@dataclass(frozen=True)
class Changed:
    """The journal has grown, or the session is now another."""


@dataclass(frozen=True)
class Notice:
    text: str
    # "unattended" is for front ends that show no transcript, which would say the same.
    level: Literal["info", "warning", "error", "unattended"] = "info"


@dataclass(frozen=True)
class Activity:
    text: str
    done: float | None = None  # from 0 to 1, where that is known
    kind: Literal["", "request", "retry", "tool"] = ""


@dataclass(frozen=True)
class Progress:
    """A line for each subagent that is running."""

    lines: tuple[str, ...]


@dataclass(frozen=True)
class StreamStarted:
    """A reply begins, or begins again after a failure."""


@dataclass(frozen=True)
class Delta:
    block_type: str
    text: str


@dataclass(frozen=True)
class ReturnedText:
    """Text for the prompt: a message that could not be sent, or one that was rewound."""

    text: str


@dataclass(frozen=True)
class PinOffer:
    text: str
    proposer: str = ""  # nobody, if these are the user's own words


@dataclass(frozen=True)
class Alert:
    """Worth a bell or a desktop notification."""

    text: str


Update = Changed | Notice | Activity | Progress | StreamStarted | Delta | ReturnedText | PinOffer | Alert


@dataclass(frozen=True)
class Question:
    title: str
    options: dict[str, str]  # answer -> label; the first is the default
    detail: str = ""
    diff: str = ""
    unattended: str | None = None  # the answer when nobody is there
    with_yes: str | None = None  # the answer under --yes, where that differs
    chosen: str = ""  # where the cursor starts, if not on the first


@dataclass(frozen=True)
class Draft:
    """Text for the user to edit and accept."""

    title: str
    text: str
    actions: dict[str, str]  # answer -> label; the first is the default
    note: str = ""
    failure: str = ""  # why accepting it did not work last time
    starts_in_editor: bool = False  # the user asked to change it


@dataclass(frozen=True)
class CompactionReview:
    plan: Plan
    summary: str
    summary_cost: float | None
    quote: Callable[[Edited], EditQuote]


class Frontend(Protocol):
    """An answer of None means that the user cancelled."""

    def emit(self, update: Update) -> None: ...

    async def ask(self, question: Question) -> str | None: ...

    async def edit(self, draft: Draft) -> tuple[str, str] | None:
        """The chosen action and the text."""

    async def review(self, review: CompactionReview) -> Edited | None: ...


class Unattended:
    """A front end with nobody behind it."""

    def emit(self, update: Update) -> None:
        pass

    async def ask(self, question: Question) -> str | None:
        return question.unattended

    async def edit(self, draft: Draft) -> tuple[str, str] | None:
        return None

    async def review(self, review: CompactionReview) -> Edited | None:
        return None
