"""Each documented limit at a quarter, just under and just over, through the real command line under caps.

python -m benchmarks.limits [WORD] runs the rows that hold the word. It exits with 1 if a row fails.
"""

import json
import sys
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from PIL import Image
from pypdf import PdfWriter

from benchmarks.capped import MOST_GIGABYTES, MOST_SECONDS, run_capped
from benchmarks.corpus import text_of
from benchmarks.harness import scratch
from sessiontui.memory.items import preferences_path
from tests.fake_api import FakeApi, Reply, tool_use
from tests.session.pdfs import write_pdf
from tests.support import configure, sent_text, summarising
from tests.tools.mcp_kit import offered, serve

_MOST_GROWTH = 7  # for four times the input: linear is 4, and quadratic 16


class Limit(NamedTuple):
    name: str
    size: int
    run: Callable  # (api, project, size) -> Run
    refusal: str


def message(api, project, size):
    return run_capped(project, "-p", "-", stdin=b"See: " + text_of(size - 5).encode())


def piped(api, project, size):
    return run_capped(project, "-p", "why?", stdin=text_of(size).encode())


def text_file(api, project, size):
    (project / "big.txt").write_text(text_of(size))
    return run_capped(project, "-p", "/attach big.txt")


def image(api, project, size):
    Image.new("RGB", (15_000, -(-size // 15_000)), "teal").save(project / "big.png", compress_level=1)
    return run_capped(project, "-p", "/attach big.png")


def pdf_pages(api, project, size):
    write_pdf(project / "big.pdf", [f"Page {number} has a line." for number in range(size)])
    return run_capped(project, "-p", "/attach big.pdf")


def pdf_bytes(api, project, size):
    """One page, and an attached file that makes up the size."""
    write_pdf(path := project / "big.pdf", ["A line."])
    padding = size - 10_000
    for _ in range(2):
        writer = PdfWriter(clone_from=path)
        writer.add_attachment("padding", bytes(padding))
        writer.write(project / "padded.pdf")
        padding += size - (project / "padded.pdf").stat().st_size
    return run_capped(project, "-p", "/attach padded.pdf")


def mcp_tools(api, project, size):
    serve(fillers=size - 6)  # it has six of its own
    run = run_capped(project, "-p", "hi")
    return run._replace(status=run.status or int(not offered(api.last)))


def command(api, project, **arguments):
    """The refusal goes to the model."""
    api.script(Reply(tool_use("bash", **arguments)))
    run = run_capped(project, "--allow", "bash", "-p", "go")
    ending = sent_text(api.last).rpartition("\n[")[2]
    return run._replace(status=1, remarks=ending) if ending.startswith("stopped") else run


def command_output(api, project, size):
    (project / "big.txt").write_text(text_of(size))
    return command(api, project, command="cat big.txt")


def command_time(api, project, milliseconds):
    margin = 0.3 if milliseconds > 2000 else -0.3  # a clock is not as exact as a count
    return command(api, project, command=f"sleep {milliseconds / 1000 + margin}", timeout=2)


def lines_of(size, line):
    """Numbered lines, padded with blank ones to the size."""
    text = "".join(line.format(number) for number in range(size // len(line.format(size))))
    return text.ljust(size, "\n")


def config(api, project, size):
    configure(lines_of(size, "[prices.model{:07}]\ninput = 1\noutput = 2\n"))
    return run_capped(project, "-p", "hi")


def memory_file(api, project, size):
    preferences_path().parent.mkdir(parents=True)
    preferences_path().write_text(lines_of(size, "- Shelf {:07} holds the boxes <!-- until 2099-01-01 -->\n"))
    run = run_capped(project, "-p", "which shelf?")
    return run._replace(status=run.status or int("is not loaded" in run.remarks))


def summary_file(api, project, size):
    (project / ".sessiontui/handoffs").mkdir(parents=True)
    (project / ".sessiontui/handoffs/a.md").write_text(f"# Title\n{text_of(size - 8)}")
    return run_capped(project, "-p", "/from")


def memory_item(api, project, size):
    return run_capped(project, "-p", f"/remember {('llamas eat hay ' * 100)[: size - 1]}.")


def request_body(api, project, size):
    text = text_of(20_000)
    turn = [{"role": "user", "content": text}, {"role": "assistant", "content": "OK."}]
    body = json.dumps({"model": "claude-sonnet-5-6", "messages": turn * (size // (len(json.dumps(turn)) + 10))})
    (project / "request.json").write_text(body.ljust(size))
    return run_capped(project, "inspect", "request.json", "--json")


def transcript(api, project, size):
    with (project / "t.jsonl").open("w", encoding="ascii") as file:
        for line in _transcript_lines():
            if len(line) > size:
                break
            size -= file.write(line)
        file.write("\n" * size)
    return run_capped(project, "inspect", "t.jsonl", "--json")


def _transcript_lines():
    """Tool rounds with 20 KB of output, which Claude Code stores twice, and a compaction after every 30."""
    source, numbers = text_of(2_000_000), count(1)

    def line(kind, message, **more):
        number = next(numbers)
        link = {"uuid": str(number), "parentUuid": str(number - 1), "timestamp": "2027-03-01T09:00:00Z"}
        return json.dumps({"type": kind, "message": message, **link, **more}) + "\n"

    for number in count():
        if number % 30 == 0:
            yield line("user", {"content": "Go on."}, isCompactSummary=number > 0)
        call = {"type": "tool_use", "id": f"t{number}", "name": "Read", "input": {"file_path": "a.py"}}
        usage = {"input_tokens": 20_000 + number % 30 * 6000, "output_tokens": 50}
        reply = {"id": f"m{number}", "model": "claude-sonnet-5-6", "usage": usage, "stop_reason": "tool_use"}
        yield line("assistant", reply | {"content": [call]})
        output = source[(start := number % 100 * 20_000) : start + 20_000]
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
        yield line("user", {"content": [result]}, toolUseResult=output)


LIMITS = (
    Limit("A message, 10 million characters", 10_000_000, message, "10 million"),
    Limit("A text file, 32 MB", 32_000_000, text_file, "32 MB"),
    Limit("Piped input, 32 MB", 32_000_000, piped, "32 MB"),
    Limit("An image, 150 megapixels", 150_000_000, image, "150 megapixels"),
    Limit("A PDF, 2,000 pages", 2000, pdf_pages, "2,000"),
    Limit("A PDF, 100 MB", 100_000_000, pdf_bytes, "100 MB"),
    Limit("An MCP server, 1,000 tools", 1000, mcp_tools, "1,000 tools"),
    Limit("A command's output, 16 MB", 16_000_000, command_output, "16 MB"),
    Limit("A command's time, set to 2 s", 2000, command_time, "over 2 s"),
    Limit("A config, 2 MB", 2_000_000, config, "2 MB"),
    Limit("A memory file, 2 MB", 2_000_000, memory_file, "2 MB"),
    Limit("A summary file, 2 MB", 2_000_000, summary_file, "2 MB"),
    Limit("A memory item, 1,000 characters", 1000, memory_item, "1,000 characters"),
    Limit("A request body, 128 MB", 128_000_000, request_body, "128 MB"),
    Limit("A transcript, 1 GB", 1_000_000_000, transcript, "1 GB"),
)


def try_size(limit, size):
    with FakeApi() as api, scratch(api.url) as project:
        api.default = summarising()
        return limit.run(api, project, size)


def verdict(limit, quarter, under, over):
    if failed := next((run for run in (quarter, under) if run.status), None):
        return f"FAILED under the limit: {failed.remarks.strip()[-100:] or failed.status}"
    if over.status != 1 or limit.refusal not in over.remarks:
        return "FAILED: not refused by name"
    if under.seconds > quarter.seconds * _MOST_GROWTH or under.megabytes > quarter.megabytes * _MOST_GROWTH:
        return "FAILED: grows faster than its input"
    return "ok"


def main(word=""):
    print(f"CPU time and peak memory, under caps of {MOST_SECONDS} s and {MOST_GIGABYTES} GB.\n")
    print("| Limit | A quarter | At the limit | Just over | Verdict |\n|---|---|---|---|---|")
    verdicts = []
    for limit in (limit for limit in LIMITS if word in limit.name):
        runs = [try_size(limit, size) for size in (limit.size // 4, limit.size, limit.size + 1)]
        verdicts.append(verdict(limit, *runs))
        cells = " | ".join(f"{run.seconds:.1f} s, {run.megabytes:,.0f} MB" for run in runs)
        print(f"| {limit.name} | {cells} | {verdicts[-1]} |", flush=True)
    return int(set(verdicts) != {"ok"})


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
