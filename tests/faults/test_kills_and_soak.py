"""Small runs of `python -m benchmarks.faults`."""

import sqlite3
from contextlib import closing

from benchmarks.faults.kills import PHASES, Home, Tally, kill_repeatedly
from benchmarks.faults.soak import soak
from sessiontui.config import data_dir


def test_the_audit_notices_a_lost_event_and_a_repeated_call(api, project):
    home = Home(api, project, Tally())
    home.run("work")
    home.ledger.write_text(home.ledger.read_text() + "0\n")
    with closing(sqlite3.connect(data_dir() / "journal.sqlite")) as db, db:
        db.execute("DELETE FROM events WHERE kind = 'Said'")
    home.audit()
    lost, repeated = home.tally.faults
    assert (lost[:5], repeated) == ("lost ", "call 0 ran 2 times")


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
