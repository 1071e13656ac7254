"""The fault scenarios that a test checks."""

import re
import tomllib
from pathlib import Path

LISTED = tomllib.loads(Path(__file__).with_name("rows.toml").read_text("utf-8"))


def rows_of(test):
    name = test.removeprefix("test_")
    return re.findall(r"^[ab]\d\d(?=_)", name) + [row for row, names in LISTED.items() if name in names]
