"""The results, as Markdown."""

from .clients import MODEL, Client
from .day import LARGEST_RESULT
from .peers import PACKAGES
from .server import SUMMARY_TOKENS
from .tally import Tally

Results = dict[str, dict[Client, Tally]]  # by trace

_BILL_COLUMNS = (
    *("Trace", "Client", "Bill", "Reads / writes / output", "Requests", "Summaries", "Side requests", "Cache misses"),
    *("First prompt", "Peak prompt", "Writes at 1h", "Tool output sent"),
)
_ASSUMPTIONS = f"""\
- This is a simulation. The clients are real; the model, its token counts and its cache are a fake, priced as {MODEL}.
- The peers are {", ".join(f"{name} {version}" for name, version in PACKAGES.items() if name != "node")}.
- Every client does all the recorded steps, whatever it has summarised or elided. Nothing is ever read again, and the
  quality of the work is not measured. This favours the client that keeps the least.
- Each user turn is one headless run that continues the session. The server's clock follows the recorded gaps.
- sessiontui sees that clock. The peers see real time, so nothing that they do after a pause or on a timer happens,
  such as pi's cache warming. sessiontui's pings are turned off, but it may trim when it finds the cache cold.
- sessiontui's default cache lifetime is 1 hour. The peers run with an API key, and get the 1-hour cache from
  CLAUDE_CODE_PROMPT_CACHE_TTL=1h and PI_CACHE_RETENTION=long. Their compaction settings are left at the defaults.
- A reply is visible text of the recorded size, and shell calls. The traces do not say how much was thinking or tool
  input, and a client's effort setting changes nothing.
- Tool output is Python source of the recorded size, in results of at most {LARGEST_RESULT:,} tokens to stay below
  every client's cap. "Tool output sent" is the share that reached the server unchanged in the next step.
- Where the recorded prompt shrank, the step adds next to nothing. The recorded client's fixed prompt is left out.
- A summary is {SUMMARY_TOKENS:,} output tokens and takes no time. Summaries and side requests are billed.
- A cache miss is a step that read less than half of its prompt from the cache: the first, one after a lapse
  or a compaction, or one that adds a great deal. A compaction that only elides needs no summary."""


def report(results: Results) -> str:
    rows = [_bill_row(trace, client, tally) for trace, day in results.items() for client, tally in day.items()]
    parts = ["## Simulated bills", _table(_BILL_COLUMNS, rows)]
    clients = next(iter(results.values()))
    if {client.is_peer for client in clients} == {True, False}:
        bills = {trace: {client: tally.bill for client, tally in day.items()} for trace, day in results.items()}
        bills["All"] = {client: sum(day[client].bill for day in results.values()) for client in clients}
        rows = [(trace, _ratio(day, one_hour=False), _ratio(day, one_hour=True)) for trace, day in bills.items()]
        columns = ("Trace", "Peers at their defaults", "Peers with the 1-hour cache")
        parts += ["## sessiontui's bill as a share of the cheaper peer's", _table(columns, rows)]
    return "\n\n".join([*parts, "## Assumptions", _ASSUMPTIONS])


def _bill_row(trace: str, client: Client, tally: Tally) -> tuple[str, ...]:
    counts = (tally.requests.total(), tally.requests["summary"], tally.requests["side"], tally.misses)
    return (
        trace,
        client.label,
        f"${tally.bill:.2f}",
        " / ".join(f"{tally.dollars[part]:.2f}" for part in ("reads", "writes", "output")),
        *(f"{count:,}" for count in (*counts, tally.first_prompt, tally.peak_prompt)),
        f"{tally.written['1h'] / max(1, tally.written.total()):.0%}",
        f"{tally.delivered / tally.printed:.1%}" if tally.printed else "-",
    )


def _ratio(bills: dict[Client, float], *, one_hour: bool) -> str:
    ours = next(bill for client, bill in bills.items() if not client.is_peer)
    peer = min((client for client in bills if client.is_peer and client.one_hour == one_hour), key=bills.__getitem__)
    return f"{ours / bills[peer]:.2f} (${ours:.2f} / ${bills[peer]:.2f}, {peer.name})"


def _table(columns: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, ("---",) * len(columns), *rows))
