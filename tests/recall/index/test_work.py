"""How much work a search does, counted in calls and steps rather than in time."""

import os
import subprocess
import sys
from collections import Counter

import apsw
import pytest

from recall import search
from recall.git import repo
from recall.index import workers

WARM_SEARCH = """
import sys
before = set(sys.modules)
sys.addaudithook(lambda event, _: event in ("subprocess.Popen", "os.fork") and sys.exit(9))
from recall_cli.main import main
status = main()
print(*sorted(set(sys.modules) - before), file=sys.stderr)
sys.exit(status)
"""
OURS = """recall recall.config recall.errors recall.files recall.finding recall.index recall.limits
recall.index.candidates recall.index.db recall.index.query recall.index.rank recall.index.refresh
recall.index.scope recall.index.snippet recall.index.state recall.index.tokens recall.index.watch
recall.index.versions recall.index.side_sweep
recall.locations recall.paths recall.record recall.git recall.git.repo
recall.english recall.english.stop_words recall.search recall.stamps recall.vault
recall.vault.claim recall.vault.layers recall.vault.projects recall_cli recall_cli.main
recall_cli.output recall_cli.progress recall_cli.fast_search"""
WITH_A_CLAIM = """recall.vault.decay recall.vault.catalog recall.index.decay_ranks recall.build_id
recall.index.claim_rows recall.index.claims_db"""
HEAVY = "click yaml markdown_it typing pathlib dataclasses subprocess tomllib hashlib re json"


@pytest.mark.parametrize("flags", [(), ("--json", "--limit", "3", "--kind=docs")])
def test_a_warm_search_imports_little_and_starts_no_process(box, settle, flags):
    box.write("src/a.md", "# Café\n\nWe use HealthCheck — on Kubernetes.\n")
    box.write(".gitignore", "build/\n")
    box.write("build/b.md", "ignored\n")
    box.write(".venv/c.md", "a tool's\n")
    box.write("archive/a.md", "# Café\n\nWe use HealthCheck on Kubernetes.\n")
    box.write(".recall/config.toml", 'synonyms = [["k8s", "kubernetes"]]\n')
    box.claim("fact-a", "Health matters.")
    settle()
    box.recall("index")
    result = box.run(sys.executable, "-P", "-c", WARM_SEARCH, "search", "k8s", "health", *flags)
    loaded = set(result.err.splitlines()[-1].split())
    assert "src/a.md" in result.out
    ours = OURS if flags else f"{OURS} {WITH_A_CLAIM}"
    assert {name for name in loaded if name.startswith("recall")} == set(ours.split())
    assert loaded.isdisjoint(HEAVY.split())


@pytest.mark.parametrize(
    ("setup", "last"), [("", "   >>needle<<"), ("import atexit; atexit.register(print, 7)", "7")]
)
def test_the_commands_quick_exit_loses_no_output_code_or_cleanup(box, settle, setup, last):
    box.write("a.md", "needle\n")
    settle()
    box.recall("index")
    code = f"{setup}\nfrom recall_cli.main import script\nraise SystemExit(script())"
    command = (sys.executable, "-P", "-c", code, "search")
    assert box.run(*command, "needle").out.splitlines()[-1] == last
    assert "found nowhere" in box.run(*command, "absent", code=1).err


@pytest.fixture
def work(monkeypatch):
    """Run an action and count its function calls, file system calls and SQLite steps."""
    monkeypatch.setattr(workers, "_MOST_WORKERS", 1)
    counts = Counter()

    def counted(name, function):
        return lambda *args, **options: counts.update([name]) or function(*args, **options)

    for name in ("lstat", "stat", "scandir", "open"):
        monkeypatch.setattr(os, name, counted("disk", getattr(os, name)))
    monkeypatch.setattr("subprocess.run", counted("git", subprocess.run))
    step = counted("steps", lambda: False)
    monkeypatch.setattr(apsw, "connection_hooks", [lambda db: db.set_progress_handler(step, 100)])

    def measure(action):
        counts.clear()
        calls = 0

        def tally(*_):
            nonlocal calls
            calls += 1

        sys.setprofile(tally)
        try:
            action()
        finally:
            sys.setprofile(None)
        return Counter(calls=calls, **counts)

    return measure


def ask():
    assert search.search(repo.require(), "shared words").hits


def write_notes(box, numbers):
    for n in numbers:
        box.write(f"notes/{n // 30}/{n}.md", f"# Note {n}\n\nshared words and token{n}\n")


def test_a_first_build_grows_in_step_with_the_notes(box, work, monkeypatch):
    costs = []
    for count in (300, 3000):
        write_notes(box, range(count))
        monkeypatch.setenv("RECALL_CONFIG_DIR", str(box.root / str(count)))
        costs.append(work(ask))
    small, large = costs
    assert all(small[what] < large[what] <= 15 * small[what] for what in ("calls", "disk", "steps"))


def test_ignored_files_cost_a_warm_search_nothing(box, work, settle):
    write_notes(box, range(300))
    box.write(".gitignore", "build/\n")
    settle()
    ask()
    before = work(ask)
    seed = box.write("build/seed.md", "shared words\n")
    for folder in range(500):
        os.mkdir(f"build/{folder}")
        for n in range(100):
            os.link(seed, f"build/{folder}/{n}.md")
    settle()
    assert work(ask)["disk"] < 2 * before["disk"]
    after = work(ask)
    assert after["disk"] <= before["disk"] + 5
    assert after["calls"] < 1.1 * before["calls"]


def test_new_source_code_and_edits_start_no_git(box, work, settle):
    write_notes(box, range(5))
    settle()
    assert work(ask)["git"]
    box.write("notes/0/code.py", "")
    box.write("notes/0/1.md", "edited\n")
    box.write("docs/new.md", "added\n")
    assert not work(ask)["git"]
