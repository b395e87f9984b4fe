"""Fixtures for the tests of search."""

import time
from pathlib import Path

import pytest

from recall import locations, search
from recall.git import repo


@pytest.fixture
def find(box):
    """Search the sandbox's repo through the library, and give the hits' paths."""

    def paths(query, **options):
        return [hit.path for hit in search.search(repo.require(), query, **options).hits]

    return paths


@pytest.fixture
def index_file(box):
    return box.home / ".claude/recall" / locations.repo_id(str(box.repo)) / "index.db"


@pytest.fixture
def memory(box):
    """The folder of an account's memory of a work tree."""

    def folder(account=".claude", tree=box.repo):
        return Path(box.home, account, "projects", locations.slug(str(tree)), "memory")

    return folder


@pytest.fixture
def settle():
    """Wait until the stamps of what was just written can be trusted, so that they are relied on."""
    return lambda: time.sleep(0.03)
