"""Small runs of `python -m benchmarks.faults`."""

from benchmarks.faults.kills import PHASES, kill_repeatedly
from benchmarks.faults.soak import soak


def test_a15_a_kill_in_each_phase_loses_and_repeats_nothing():
    tally = kill_repeatedly(len(PHASES), seed=0)
    assert tally.faults == []
    assert set(tally.kills) == set(PHASES)
    assert tally.events > 30
    assert tally.calls > 0


def test_a16_random_faults_never_lead_to_a_refused_request():
    outcome = soak(80, seed=0, traced=False)
    assert outcome.faults == []
    assert len(outcome.injected) >= 8
