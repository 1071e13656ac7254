"""How close the meter's estimates come to sizes that the API reported in recorded traffic."""

import json
from statistics import median, quantiles

from sessiontui.config import Config
from sessiontui.provider.models import generation
from sessiontui.session.xray import Xray
from sessiontui.window.request_body import window_of_request
from tests.support import DATA


def transcripts():
    return sorted((DATA / "claude-code").glob("*.jsonl"))


def next_request_errors():
    """Percent, for each request that follows another with no compaction or change of model between."""
    windows = (Xray(path, Config()).report().window for path in transcripts())
    steps = (step for window in windows for step in window.measurements if step.comparable)
    return [abs(step.predicted - step.reported) / step.reported * 100 for step in steps]


def whole_request_errors(*, new_tokenizer):
    """Percent, for requests estimated with no earlier usage to go by."""
    records = map(json.loads, (DATA / "token-truth.jsonl").read_text(encoding="utf-8").splitlines())
    return [
        abs(window_of_request(record["request"]).total - record["input_tokens"]) / record["input_tokens"] * 100
        for record in records
        if (generation(record["model"]) >= (4, 7)) == new_tokenizer
    ]


def p95(values):
    return quantiles(values, n=20)[-1]


if __name__ == "__main__":
    print("| Estimate | Requests | Median error | p95 |\n|---|---|---|---|")
    for name, errors in (
        ("Next request, from the last usage", next_request_errors()),
        ("Whole request, tokenizer up to 4.6", whole_request_errors(new_tokenizer=False)),
        ("Whole request, tokenizer from 4.7", whole_request_errors(new_tokenizer=True)),
    ):
        print(f"| {name} | {len(errors)} | {median(errors):.2f}% | {p95(errors):.2f}% |")
