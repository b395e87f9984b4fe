"""A search that runs its query during the freshness check answers as one that waits for it."""

import json
import sys

import pytest

from support import need

# Two cores are claimed, so that this runs on one too.
SEARCH = """
import os, sys
from recall import search
from recall.index import side_sweep, state
from recall_cli.main import main

side_sweep.FEWEST_FILES, os.sched_getaffinity = 1, lambda _: {0, 1}
parent, answer, sweep, done = os.getpid(), search._Run.answer, state.State.sweep, []
search._Run.answer = lambda run: done.append("query") or answer(run)
state.State.sweep = lambda known: done.append("sweep") or sweep(known)
%s
status = main()
try:
    done.append(os.wait())
except ChildProcessError:
    print(*done, file=sys.stderr)
sys.exit(status)
"""


@pytest.fixture
def searched(box, settle):
    """The paths that a query finds, and the work that the searching process did itself."""
    need(sys.platform == "linux", "Linux")
    box.write("docs/a.md", "# Queue\n\nJobs go through Postgres.\n")
    box.write("docs/b.md", "# Cache\n\nPages are kept in Redis.\n")
    settle()
    box.recall("index")

    def run(*args, fault="", code=0):
        command = (sys.executable, "-P", "-c", SEARCH % fault, "search", "--json")
        result = box.run(*command, *args, code=code)
        hits = [json.loads(line)["path"] for line in result.out.splitlines()]
        return sorted(hits), result.err.splitlines()[-1]

    return run


def test_with_nothing_changed_the_early_answer_stands(searched):
    assert searched("postgres") == (["docs/a.md"], "query")


def test_after_any_change_the_query_runs_again(box, searched, settle):
    box.write("docs/b.md", "# Cache\n\nPages are kept in Postgres.\n")
    settle()
    assert searched("postgres") == (["docs/a.md", "docs/b.md"], "query query")
    (box.repo / "docs/a.md").unlink()
    box.write("docs/c.md", "Postgres again.\n")
    assert searched("postgres") == (["docs/b.md", "docs/c.md"], "query query")


@pytest.mark.parametrize(
    "fault",
    [
        "os.fork = lambda: os.close(-1)",
        "os.register_at_fork(after_in_child=lambda: os.kill(os.getpid(), 9))",
    ],
)
def test_without_the_child_the_files_are_still_checked(box, searched, fault):
    box.write("docs/c.md", "Postgres again.\n")
    hits, work = searched("postgres", fault=fault)
    assert hits == ["docs/a.md", "docs/c.md"]
    assert work.endswith("sweep query")


def test_a_fault_of_the_early_query_is_met_again_and_reported(searched):
    assert searched("--raw", "a AND", code=4) == ([], "query query")
