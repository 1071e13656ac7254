"""Everything that can happen in a session. These types are the stored format: see docs/formats.md."""

from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct

Block = dict[str, Any]  # a content block of the Messages API
Role = Literal["user", "assistant"]
PinScope = Literal["session", "task", "project"]
Purpose = Literal["turn", "summary", "ping", "subagent"]
Mode = Literal["code", "chat", "coordinator"]
Outcome = Literal["ok", "error", "refused", "not run", "interrupted", "unknown"]

# Topics of the notes that a session begins from.
HANDOFF_TOPIC = "handoff"
INSTRUCTIONS_TOPIC = "instructions"  # a later list of the user's words than the handoff's own


class Category(StrEnum):
    SYSTEM = "system"
    TOOLS = "tools"
    MEMORY = "memory"
    PINS = "pins"
    SUMMARY = "summary"
    USER = "user"
    ASSISTANT = "assistant"
    THINKING = "thinking"
    TOOL_CALLS = "tool_calls"
    TOOL_OUTPUT = "tool_output"
    DOCUMENTS = "documents"
    IMAGES = "images"
    UNATTRIBUTED = "unattributed"


class Value(Struct, frozen=True, omit_defaults=True):
    pass


class Model(Value, frozen=True):
    """A model and its abilities, as last learned from its server."""

    id: str
    window: int
    max_output: int
    thinking: Literal["adaptive", "budget", "none"] = "none"
    efforts: tuple[str, ...] = ()
    sees_images: bool = True
    local: bool = False  # no bill and no cache lifetime
    uses_tools: bool = True

    @property
    def reads_pdfs(self) -> bool:
        return self.sees_images and not self.local


class Usage(Value, frozen=True):
    input: int = 0
    read: int = 0
    write_5m: int = 0
    write_1h: int = 0
    output: int = 0
    searches: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.read + self.write_5m + self.write_1h


class Cost(Value, frozen=True):
    """Dollars."""

    input: float = 0
    reads: float = 0
    writes: float = 0
    output: float = 0
    searches: float = 0

    @property
    def total(self) -> float:
        return self.input + self.reads + self.writes + self.output + self.searches


class Pin(Value, frozen=True):
    """A pin never changes: editing it makes a new one."""

    id: str
    text: str
    scope: PinScope
    expires: float | None = None
    guard: str = ""  # "ask RULE" or "deny RULE", if the pin is enforced


class Event(Struct, frozen=True, omit_defaults=True, tag=True, tag_field="event"):
    pass


# The conversation


class Opened(Event, frozen=True):
    """Fixes the prefix. A resumed session sends these bytes, whatever the release."""

    system: str
    tools: list[Block]
    mode: Mode | None = None  # None: "code" if there are tools, else "chat"


class ModelSet(Event, frozen=True):
    model: Model
    effort: str | None = None


class Said(Event, frozen=True):
    """The user's own words."""

    text: str


class Attached(Event, frozen=True):
    name: str
    block: Block
    tokens: int = 0  # where the block alone does not tell, as for a PDF


class Noted(Event, frozen=True):
    """Text that the app adds. Of notes with one topic, the latest holds."""

    text: str
    category: Category
    label: str
    topic: str = ""
    role: Role = "user"
    pins: tuple[str, ...] | None = None  # ids of all pins in force once this note is read
    source: str = ""  # what the note was made from: a fingerprint, or a session


class Requested(Event, frozen=True):
    """A request has left. What the user adds from here on waits for the next boundary."""


class Replied(Event, frozen=True):
    """Ends a request. Sizes are the server's, and zero where it gave none."""

    blocks: list[Block]
    stop_reason: str
    prompt_tokens: int = 0
    output_tokens: int = 0
    thinking_tokens: int = 0
    retrieved_tokens: int = 0  # of web results, estimated from the usage


class ToolStarted(Event, frozen=True):
    call_id: str


class ToolFinished(Event, frozen=True):
    call_id: str
    content: str | list[Block]
    outcome: Outcome
    exit_code: int | None = None
    diff: str = ""  # for the screen only
    changed: tuple[str, ...] = ()  # what a subagent did: files, and commands with their outcomes
    commands: tuple[str, ...] = ()


class Counted(Event, frozen=True):
    """The server's count of the window as it stands."""

    tokens: int


# Edits of the window. Items are named by id.


class Chapter(Value, frozen=True):
    """The model's prose about the history from item `first` to item `last`."""

    first: str
    last: str
    text: str
    kept: tuple[str, ...] = ()  # details that the user chose to keep


class Edited(Event, frozen=True):
    """One batch: a compaction, or eliding and restoring by hand. It is undone as a whole."""

    reason: Literal["manual", "automatic", "inspector"]
    stubs: dict[str, Block] = {}
    restored: list[str] = []
    removed: list[str] = []
    inserted: list[Noted] = []  # they take the place of the first removed item
    chapter: Chapter | None = None
    drops_all_thinking: bool = False  # otherwise only that which the edit invalidates


class ThinkingDropped(Event, frozen=True):
    pass


class Undone(Event, frozen=True):
    """Takes back the latest `Edited` that still stands."""


class Rewound(Event, frozen=True):
    """Returns the conversation to just before an item."""

    item: str


# Task state, which undo and rewind leave alone


class PinsSet(Event, frozen=True):
    """The session's and task's pins, in order."""

    pins: list[Pin]


class GrantsSet(Event, frozen=True):
    rules: list[str]


class Billed(Event, frozen=True):
    purpose: Purpose
    model: str
    started: float
    usage: Usage
    cost: Cost | None  # None: the price is unknown
    message_id: str = ""


class FileChanged(Event, frozen=True):
    """Precedes a write, and is enough to take it back: `text` stood where characters `start` to `end` will."""

    path: str
    before: str  # fingerprints of the whole file; empty if there was none
    after: str
    start: int
    end: int
    text: str


class Delegated(Event, frozen=True):
    """A subagent starts, and again when it ends. Its own events are stored under `session`."""

    session: str
    call_id: str
    specialist: str
    label: str
    ending: str = "not finished"
    kept_out: int = 0  # tokens that its work would have added to this window
    cost: float | None = None


class HandedOff(Event, frozen=True):
    path: str


class IssueLinked(Event, frozen=True):
    """The GitHub issue that the task's handoffs go to."""

    url: str


class Traced(Event, frozen=True):
    """Something that `/trace` lists and nothing else records. It holds no content."""

    kind: Literal["memory", "revalidation", "github"]
    what: str


AnyEvent = (
    Opened
    | ModelSet
    | Said
    | Attached
    | Noted
    | Requested
    | Replied
    | ToolStarted
    | ToolFinished
    | Counted
    | Edited
    | ThinkingDropped
    | Undone
    | Rewound
    | PinsSet
    | GrantsSet
    | Billed
    | FileChanged
    | Delegated
    | HandedOff
    | IssueLinked
    | Traced
)


class Entry(Value, frozen=True):
    """An event with its place in the journal."""

    seq: int
    at: float
    event: AnyEvent
