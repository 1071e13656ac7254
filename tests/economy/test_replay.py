from benchmarks.policy import MODEL, recorded_traces
from sessiontui.config import Config
from sessiontui.policy.replay import Step, replay
from tests.support import needs_data


def test_a_gap_past_the_lifetime_is_billed_as_a_rewrite():
    def bill(gap, lifetime):
        steps = [Step(0, True, 100, 0), Step(1, False, 10_000, 0), Step(1 + gap, False, 0, 0)]
        return replay(steps, MODEL, Config(cache_lifetime=lifetime)).cost

    assert bill(400, "1h") == bill(10, "1h")
    assert 0.026 < bill(400, "5m") - bill(10, "5m") < 0.03


@needs_data
def test_the_defaults_summarise_at_most_once_in_sixty_requests():
    outcomes = [replay(steps, MODEL, Config()) for _, steps in recorded_traces()]
    assert 0 < sum(outcome.summaries for outcome in outcomes) * 60 <= sum(outcome.requests for outcome in outcomes)
