import re
from pathlib import Path

from tests.faults.rows import LISTED, rows_of

ROWS = {f"a{number:02}" for number in range(1, 35)} | {f"b{number:02}" for number in range(1, 16)}


def test_every_row_has_a_test_and_every_listed_test_exists():
    source = "".join(path.read_text("utf-8") for path in Path(__file__).parents[1].rglob("test_*.py"))
    tests = set(re.findall(r"def test_(\w+)", source))
    assert {name for names in LISTED.values() for name in names} - tests == set()
    assert ROWS - {row for test in tests for row in rows_of(test)} == set()
