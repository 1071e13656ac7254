from statistics import median

from benchmarks.accuracy import next_request_errors, p95, whole_request_errors
from sessiontui.window.tokens import count_cl100k
from tests.support import needs_data


@needs_data
def test_the_total_is_within_one_percent_of_the_next_request():
    errors = next_request_errors()
    assert len(errors) > 900
    assert p95(errors) < 1


@needs_data
def test_whole_requests():
    assert median(whole_request_errors(new_tokenizer=False)) < 3
    assert median(whole_request_errors(new_tokenizer=True)) < 5


def test_special_tokens_and_long_runs_are_just_text():
    assert count_cl100k("hello world") == 2
    assert count_cl100k("<|endoftext|>") > 1
    assert count_cl100k(" " * 1_000_000 + "x") > 1000
