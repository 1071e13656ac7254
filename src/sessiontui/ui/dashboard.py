"""Everything around the transcript: header, meter, warnings and key hints. None of it ever takes the focus."""

import time
from dataclasses import replace

from rich.text import Text

from sessiontui.agent.frontend import PinOffer
from sessiontui.commands.table import COMMANDS
from sessiontui.policy.advice import recommended
from sessiontui.session.attachments import priced
from sessiontui.session.report import Report
from sessiontui.session.session import Session
from sessiontui.text import countdown, dollars, one_line, plural, short_count
from sessiontui.ui import meter
from sessiontui.ui.draft_size import DraftSize
from sessiontui.ui.feed import Feed
from sessiontui.ui.keys import way_to
from sessiontui.ui.palette import ACCENT, MUTED, WARNING
from sessiontui.ui.screens.chat import ChatScreen
from sessiontui.ui.widgets import transcript
from sessiontui.ui.widgets.readout import key_hints

_NOTICEABLE = 3  # seconds
_BAR = 10  # cells
_MOST_LINES = 3  # of subagents, or of files
_DELAY = 0.3
_FRESH_FOR = 0.9  # seconds
_LONGEST_UNCHECKED = 20  # seconds; a pin may have expired
_COMMAND_FOR = {"keep warm": "warm", "compact": "compact", "hand off": "handoff", "let it lapse": "lapse"}
_SHORT_NAMES = {"keep warm": "warm", "let it lapse": "lapse"}


class Dashboard:
    def __init__(self, screen: ChatScreen, session: Session, feed: Feed) -> None:
        self.activity = ""
        self.done: float | None = None
        self.subagents: tuple[str, ...] = ()
        self.branch = ""
        self.offer: PinOffer | None = None
        self._screen = screen
        self._session = session
        self._feed = feed
        self._is_due = False
        self._drawn_at = self._busy_since = 0.0
        self._reading: meter.Reading | None = None
        self._countdown = ""
        self._draft = DraftSize(self.refresh_soon)

    def show_activity(self, text: str, done: float | None) -> None:
        self._busy_since = self._busy_since if self.activity else time.monotonic()
        self.activity, self.done = text, done

    def refresh_soon(self) -> None:
        if not self._is_due:
            self._is_due = True
            self._screen.set_timer(_DELAY, self.refresh)

    def tick(self) -> None:
        """On most seconds only the cache's countdown moves, and it is written over rather than all worked out again."""
        reading, now = self._reading, self._session.conversation.now
        if self.activity:
            self.keep_up()
            return
        if reading and 0 <= now - reading.now < _LONGEST_UNCHECKED and not reading.report.cache.is_expiring(now):
            status = meter.cache_status(replace(reading, now=now)).plain
            if len(status) == len(self._countdown):
                for readout in (self._screen.panel, self._screen.header):
                    readout.overwrite(self._countdown, status)
                self._countdown = status
                return
        self.keep_up()

    def keep_up(self) -> None:
        """Refresh along with a paint that is due anyway, unless that was just done."""
        if time.monotonic() - self._drawn_at > _FRESH_FOR:
            self.refresh()

    def refresh(self) -> None:
        self._is_due, self._drawn_at = False, time.monotonic()
        screen, session = self._screen, self._session
        conversation = session.conversation
        incoming = self._feed.streamed + self._draft.of(screen.prompt.text, conversation)
        forecast = conversation.forecast(running=session.is_turn_running, extra=incoming.total())
        reading = meter.Reading(
            Report.of(conversation),
            conversation.now,
            forecast,
            conversation.pins,
            incoming,
            session.keeper.is_keeping_warm,
        )
        self._reading, self._countdown = reading, meter.cache_status(reading).plain
        if screen.panel.display:
            screen.panel.show(meter.panel(reading, screen.panel.size.width))
        else:
            screen.bar.show(meter.folded(reading, screen.bar.size.width))
        screen.header.show(self._header(reading))
        screen.status.show(Text("\n").join(self._status(reading)))
        hints = _hints(*(name for name, command in COMMANDS.items() if command.hint))
        screen.keys.show(key_hints(transcript.KEYS if screen.transcript.has_focus else hints))

    def _header(self, reading: meter.Reading) -> Text:
        conversation = self._session.conversation
        window = conversation.window
        model = " ".join(filter(None, (window.model.id.removeprefix("claude-"), window.effort)))
        facts = "".join(f" · {fact}" for fact in (self.branch, model, window.mode.replace("code", "")) if fact)
        left = Text.assemble((conversation.services.project.root.name or "/", "bold"), (facts, MUTED))
        cost = dollars(conversation.state.cost)
        right = Text("" if window.model.local else "cost unknown" if conversation.state.cost is None else cost)
        if not self._screen.panel.display and conversation.cache.tokens:
            right = Text.assemble(("cache ", MUTED), meter.cache_status(reading), "  ", right)
        return meter.spread(left, right, self._screen.header.size.width)

    def _status(self, reading: meter.Reading) -> list[Text]:
        lines = [Text(), *self._cache_warning()]
        if reading.forecast and reading.forecast.is_near and self._session.conversation.window.turn:
            advice = key_hints(_hints("pin", "compact", "handoff"))
            lines.append(Text.assemble((f"⚠ {str(reading.forecast).capitalize()}.  ", WARNING), advice))
        width = self._screen.status.size.width
        if self.offer:
            lead = "The model proposes a pin: " if self.offer.proposer else "Pin this? "
            quoted = f"“{one_line(self.offer.text, max(10, width - len(lead) - 20))}”  "
            lines.append(
                Text.assemble((lead, MUTED), quoted, key_hints(_hints("pin") + ("" if self.activity else " · esc no")))
            )
        conversation = self._session.conversation
        files = [
            Text(f"+ {name}: {priced(conversation, size)}", MUTED)
            if isinstance(size, int)
            else Text(f"⚠ {size}", WARNING)
            for name, size in self._draft.files.items()
        ]
        unsent = [Text(f"› {one_line(text, max(10, width - 13))}  (waiting)", MUTED) for text in self._session.unsent]
        return lines + _some(files + unsent, width) + (self._work(width) if self.activity else [])

    def _work(self, width: int) -> list[Text]:
        activity = f"{plural(len(self.subagents), 'subagent')} at work" if self.subagents else self.activity
        progress = self._progress()
        head = f"◌ {one_line(activity, max(10, width - 12 - len(progress)))}  {progress}"
        subagents = [Text(f"  └ {line}", MUTED) for line in self.subagents]
        return [Text.assemble((head, ACCENT), key_hints("esc stop")), *_some(subagents, width)]

    def _progress(self) -> str:
        """A bar where the end is known, else the time that it has taken."""
        if self.done is not None:
            filled = round(_BAR * self.done)
            return f"{'▰' * filled}{'▱' * (_BAR - filled)} {self.done:.0%}  "
        elapsed = time.monotonic() - self._busy_since
        return f"{countdown(elapsed)}  " if elapsed >= _NOTICEABLE else ""

    def _cache_warning(self) -> list[Text]:
        keeper, conversation = self._session.keeper, self._session.conversation
        cache, window = conversation.cache, conversation.window
        left = cache.seconds_left(conversation.now)
        if keeper.is_costly_and_cold and not self._session.is_busy and keeper.stakes:
            price = f"{dollars(keeper.stakes.cold)} to write {short_count(window.total)} tokens again"
            return [Text(f"The cache has lapsed. The next message costs {price}.", MUTED)]
        if not keeper.is_warning:
            return []
        at_stake = keeper.stakes
        prices = f" Next message {dollars(at_stake.warm)} now, {dollars(at_stake.cold)} after." if at_stake else ""
        if not keeper.is_costly:
            return [Text(f"Cache expires in {countdown(left)}.{prices}", MUTED)]
        choices = keeper.choices()
        best = recommended(choices)
        hints = [
            f"{way_to(_COMMAND_FOR[choice.action])} {_SHORT_NAMES.get(choice.action, choice.action)}"
            + (f" {dollars(choice.now)}" if choice.now else "")
            + (" (best)" if choice is best else "")
            for choice in sorted(choices, key=lambda choice: list(_COMMAND_FOR).index(choice.action))
        ]
        return [
            Text(f"⚠ Cache expires in {countdown(left)}.{prices}", WARNING),
            Text("  ") + key_hints(" · ".join(hints)),
        ]


def _hints(*commands: str) -> str:
    return " · ".join(f"{way_to(name)} {COMMANDS[name].hint}" for name in commands)


def _some(lines: list[Text], width: int) -> list[Text]:
    if len(lines) > _MOST_LINES + 1:
        lines = [*lines[:_MOST_LINES], Text(f"  and {len(lines) - _MOST_LINES} more", MUTED)]
    for line in lines:
        line.truncate(width, overflow="ellipsis")
    return lines
