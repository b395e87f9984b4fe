"""The index file: races, crashes, locks, damage and read-only folders."""

import contextlib
import signal
import time

import apsw
import pytest

from recall import search
from recall.git import repo
from recall.index import documents, workers
from support import RECALL, need, program, snapshot

IMPATIENT = {"RECALL_BUSY_TIMEOUT_MS": "50"}


def write_notes(box, count, words=50):
    for n in range(count):
        text = " ".join(f"w{(n * 7 + at) % 997}" for at in range(words))
        box.write(f"docs/{n % 10}/{n}.md", f"# Note\n\n{text} token{n}\n")


@contextlib.contextmanager
def holding(path, lock):
    db = apsw.Connection(str(path))
    db.execute(f"BEGIN {lock}; SELECT * FROM meta").fetchall()
    try:
        yield
    finally:
        db.close()


def test_sixteen_first_searches_at_once(box):
    write_notes(box, 40)
    for round_, timeout in enumerate(("1", "1", "20", "5000", "5000")):
        env = {"RECALL_CONFIG_DIR": f"{box.root}/{round_}", "RECALL_BUSY_TIMEOUT_MS": timeout}
        results = box.together([("search", "--json", f"token{n}") for n in range(16)], env=env)
        found = [[hit["path"] for hit in result.records] for result in results]
        assert found == [[f"docs/{n % 10}/{n}.md"] for n in range(16)]
        assert not any("corrupt" in result.err or "schema" in result.err for result in results)


def test_sixteen_writers_each_find_their_own_note(box):
    script = 'echo "token$1" > "$1.md" && exec "$0" search --json "token$1"'
    started = [box.start("sh", "-c", script, RECALL, str(n)) for n in range(16)]
    found = [[hit["path"] for hit in box.finish(process).records] for process in started]
    assert found == [[f"{n}.md"] for n in range(16)]


@pytest.mark.parametrize("first", [True, False])
def test_a_killed_refresh_needs_no_repair(box, index_file, first):
    if not first:
        box.write("a.md", "earlier\n")
        box.recall("index")
    write_notes(box, 600, words=1500)
    process = box.start(RECALL, "index")
    while not index_file.exists() or index_file.stat().st_size < 500_000:
        assert process.poll() is None
        time.sleep(0.002)
    process.kill()
    assert box.finish(process).code == -signal.SIGKILL
    assert index_file.with_name("index.db-journal").exists()
    result = box.recall("search", "token599")
    assert "docs/9/599.md" in result.out
    assert result.err.count("\n") == 1
    assert [path.name for path in index_file.parent.iterdir()] == ["index.db"]


def test_a_read_only_index_gives_a_current_answer(box, index_file):
    write_notes(box, 30)
    box.recall("index")
    box.write("docs/1/1.md", "replaced\n")
    before, sandbox = snapshot(index_file.parent), box.read_only(index_file.parent)
    result = box.run(*sandbox, RECALL, "search", "replaced w8")
    warning, summary = result.err.splitlines()
    assert "temporary index" in warning
    assert "(+0 ~1 -0)" in summary
    box.run(*sandbox, RECALL, "search", "token1", code=1)
    box.run(*sandbox, RECALL, "index", code=6)
    assert snapshot(index_file.parent) == before
    assert result.out == box.recall("search", "replaced w8").out


def test_rights_alone_can_make_it_read_only(box, index_file):
    box.write("a.md", "alpha\n")
    box.recall("index")
    box.write("a.md", "omega\n")
    index_file.parent.chmod(0o500)
    # In a user namespace with no mapping, even root is bound by a folder's mode.
    unprivileged = [program("unshare"), "--user"]
    need(box.run(*unprivileged, "true", code=None).code == 0, "user namespaces")
    result = box.run(*unprivileged, RECALL, "search", "omega")
    index_file.parent.chmod(0o700)
    assert "temporary index" in result.err
    assert [path.name for path in index_file.parent.iterdir()] == ["index.db"]


def test_search_needs_nothing_writable(box):
    box.write("src/a.md", "needle\n")
    box.claim("fact-a", "A needle is sharp.")
    before = snapshot(box.root)
    result = box.run(*box.read_only(box.root), RECALL, "search", "needle", "--json")
    assert {hit["kind"] for hit in result.records} == {"docs", "claim"}
    assert snapshot(box.root) == before


def test_search_needs_no_access_to_the_home_folder(box):
    box.write("src/a.md", "needle\n")
    unprivileged = [program("unshare"), "--user"]
    need(box.run(*unprivileged, "true", code=None).code == 0, "user namespaces")
    box.home.chmod(0)
    result = box.run(*unprivileged, RECALL, "search", "needle", code=None)
    box.home.chmod(0o700)
    assert "src/a.md" in result.out


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"garbage " * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + b"\xa5" * (len(data) - 4096),
    ],
)
def test_a_damaged_index_is_set_aside_and_rebuilt(box, index_file, damage):
    write_notes(box, 30)
    box.recall("index")
    damaged = damage(index_file.read_bytes())
    index_file.write_bytes(damaged)
    result = box.recall("search", "token7")
    assert "docs/7/7.md" in result.out
    assert "corrupt" in result.err
    assert index_file.with_name("index.db.corrupt").read_bytes() == damaged


def test_no_damaged_page_gives_a_wrong_answer(box, find, index_file, settle):
    write_notes(box, 20)
    settle()
    expected, data = find("token7 w9"), index_file.read_bytes()
    for start in range(0, len(data), 4096):
        index_file.write_bytes(data[:start] + b"\0" * 4096 + data[start + 4096 :])
        assert find("token7 w9") == expected


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_index_is_kept_and_search_is_still_current(box, index_file, lock):
    box.write("a.md", "alpha\n")
    box.recall("index")
    inode = index_file.stat().st_ino
    with holding(index_file, lock):
        assert "locked" in box.recall("search", "alpha", env=IMPATIENT).err
        box.write("a.md", "omega\n")
        assert "locked" in box.recall("search", "omega", env=IMPATIENT).err
        box.recall("search", "alpha", env=IMPATIENT, code=1)
        assert "a.md" in box.recall("search", "--no-refresh", "alpha omega", env=IMPATIENT).out
        box.recall("index", env=IMPATIENT, code=7)
    assert [path.stat().st_ino for path in index_file.parent.iterdir()] == [inode]


def test_a_reader_that_never_ends_delays_a_large_refresh_only_once(box, index_file, monkeypatch):
    box.write("a.md", "alpha\n")
    box.recall("index")
    write_notes(box, 150, words=4000)
    pauses = []
    monkeypatch.setenv("RECALL_BUSY_TIMEOUT_MS", "20")
    monkeypatch.setattr("time.sleep", lambda s, sleep=time.sleep: pauses.append(s) or sleep(s))
    with holding(index_file, "DEFERRED"):
        result = search.search(repo.require(), "token7")
    assert [hit.path for hit in result.hits] == ["docs/7/7.md"]
    assert "locked" in result.warnings[0]
    assert sum(pauses) < 0.1


def test_there_is_no_write_ahead_log(box, index_file):
    box.write("a.md", "needle\n")
    with search.Searcher(repo.require()):
        assert [path.name for path in index_file.parent.iterdir()] == ["index.db"]
    assert apsw.Connection(str(index_file)).pragma("journal_mode") == "delete"


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE meta SET value = '0' WHERE key = 'schema_version'",
        "DELETE FROM meta WHERE key = 'layout'; CREATE VIRTUAL TABLE chunks USING fts5(body);"
        "PRAGMA journal_mode = WAL",
    ],
)
def test_another_schema_is_rebuilt(box, index_file, change):
    box.write("a.md", "needle\n")
    box.recall("index")
    with contextlib.closing(apsw.Connection(str(index_file))) as db:
        db.execute(change).fetchall()
    result = box.recall("index")
    assert "schema" in result.err
    assert "(+1 ~0 -0)" in result.out
    assert apsw.Connection(str(index_file)).pragma("journal_mode") == "delete"


def test_an_index_whose_words_were_cut_otherwise_is_rebuilt_not_patched(box, find, monkeypatch):
    box.write("a.md", "alpha\n")
    with monkeypatch.context() as older:
        older.setattr(documents, "text_columns", lambda text: (text, "ghost"))
        assert find("ghost")
    box.write("a.md", "omega\n")
    assert (find("omega"), find("ghost")) == (["a.md"], [])


@pytest.mark.parametrize("python", [None, "/bin/false", "/nowhere"])
def test_workers_give_what_one_process_gives_even_if_they_fail(box, monkeypatch, python):
    write_notes(box, 12)
    box.write("docs/bad.md", b"\xff")
    alone = search.search(repo.require(), "w9 w20 token3")
    monkeypatch.setenv("RECALL_CONFIG_DIR", str(box.root / "second"))
    monkeypatch.setattr(workers, "_JOBS_PER_WORKER", 2)
    if python:
        monkeypatch.setattr("sys.executable", python)
    assert search.search(repo.require(), "w9 w20 token3") == alone
