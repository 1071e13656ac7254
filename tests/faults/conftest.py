import pytest

from tests.faults.rows import rows_of


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.extra_keyword_matches.update(f"row_{row}" for row in rows_of(item.originalname))
