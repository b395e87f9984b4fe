import pytest


@pytest.fixture
def claims(box):
    """The claims that `recall list` shows, by statement."""

    def listed(*flags):
        return {r["statement"]: r for r in box.recall("list", "--json", *flags, code=None).records}

    return listed
