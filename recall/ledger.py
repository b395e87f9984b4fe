"""`ledger.db`: this machine's eval history and claim uses. The only importer of sqlite-utils.

Never open this file with apsw: two copies of SQLite in one process drop each other's locks.
"""

import os
import re
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass

from sqlite_utils import Database, Migrations

from recall import files, locations, usage
from recall.errors import StorageError
from recall.git.repo import Repo

FILE_NAME = "ledger.db"
_WAIT_SECONDS = 10
_LOG_LINE = re.compile(r"(?m)^(\d{4}-\d\d-\d\dT[\d:]{8}Z)\t(.*?)\t(.*?)\t(.*?)\t(.*)\n")

_migrations = Migrations("recall")


@_migrations()
def eval_history(db: Database) -> None:
    runs = db.table("eval_runs")
    runs.create({"id": int, "account": str, "repo": str, "file": str, "time": str}, pk="id")
    runs.create_index(["account", "repo", "file"])
    db.table("eval_ranks").create({"run": int, "query": str, "rank": int}, pk=("run", "query"))


@_migrations()
def claim_usage(db: Database) -> None:
    columns = {"repo": str, "scope": str, "id": str, "last": str, "count": int}
    db.table("claim_uses").create(columns, pk=("repo", "scope", "id"))


@_migrations()
def daily_claim_usage(db: Database) -> None:
    key = ("repo", "scope", "id", "occasion", "day")
    db.table("claim_days").create({**dict.fromkeys(key, str), "last": str, "count": int}, pk=key)


Used = tuple[str, str, str]
"""Which claim was used: the repo's id if it is a project's claim, its scope, and its id."""


@dataclass(frozen=True)
class HistoryOwner:
    """Whose history a row is. A repo's worktrees share one; two accounts never do."""

    account: str
    repo: str


def owner_of(repo: Repo) -> HistoryOwner:
    return HistoryOwner(_storable(locations.account_folder(repo)), _storable(repo.main or repo.top))


def path() -> str:
    return os.path.join(locations.data_folder(), FILE_NAME)


def eval_runs(owner: HistoryOwner, file: str) -> list[tuple[str, dict[str, int]]]:
    """The time and ranks of each recorded run of a golden file, oldest first."""
    if not os.path.exists(path()):
        return []
    with _opened() as db:
        return _runs(db, owner, file) if db.table("eval_runs").exists() else []


def record_eval(owner: HistoryOwner, file: str, time: str, ranks: Mapping[str, int]) -> None:
    """Keep a run, unless it repeats the last one of its day. `ranks` is keyed by digest."""
    with _writing() as db:
        for last_time, last_ranks in _runs(db, owner, file)[-1:]:
            if (last_time[:10], last_ranks) == (time[:10], ranks):
                return
        row = {**asdict(owner), "file": _storable(file), "time": time}
        run = db.table("eval_runs").insert(row).last_pk
        db.table("eval_ranks").insert_all(
            {"run": run, "query": query, "rank": rank} for query, rank in ranks.items()
        )


def forget_query(owner: HistoryOwner, query: str) -> None:
    """Erase a query's digest from this repo's history, under every account."""
    if os.path.exists(path()):
        with _writing() as db:
            db.execute(
                "DELETE FROM eval_ranks WHERE query = ?"
                " AND run IN (SELECT id FROM eval_runs WHERE repo = ?)",
                [query, owner.repo],
            )


def forget_claim(claim_id: str) -> None:
    """Erase a purged claim's uses: its id comes from its words."""
    if os.path.exists(path()):
        with _writing() as db:
            db.execute("DELETE FROM claim_uses WHERE id = ?", [claim_id])
            db.execute("DELETE FROM claim_days WHERE id = ?", [claim_id])


def last_uses() -> dict[Used, str]:
    """When each claim was last served on this machine, as far as `record_uses` was told."""
    if not os.path.exists(path()):
        return {}
    with _opened() as db:
        if not db.table("claim_uses").exists():
            return {}
        rows = db.execute("SELECT repo, scope, id, last FROM claim_uses")
        return {(repo, scope, name): last for repo, scope, name, last in rows}


def record_uses(uses: Sequence[tuple[str, Used]]) -> None:
    """Count uses, given with their times. Those no later than the last one counted are repeats.

    The log's lines up to the last of these uses are also kept, as counts by day and occasion.
    """
    with _writing() as db:
        start, end = _last_by_day(db), max((time for time, _ in uses), default="")
        db.conn.executemany(
            "INSERT INTO claim_days VALUES (?, ?, ?, ?, ?, ?, 1)"
            " ON CONFLICT (repo, scope, id, occasion, day)"
            " DO UPDATE SET last = max(last, excluded.last), count = count + 1",
            [(*used, how, time[:10], time) for time, how, used in logged() if start < time <= end],
        )
        counted = db.execute("SELECT max(last) FROM claim_uses").fetchone()[0] or ""
        db.conn.executemany(
            "INSERT INTO claim_uses VALUES (?, ?, ?, ?, 1) ON CONFLICT (repo, scope, id)"
            " DO UPDATE SET last = max(last, excluded.last), count = count + 1",
            [(*used, time) for time, used in uses if time > counted],
        )


def logged() -> list[tuple[str, str, Used]]:
    """The time, occasion and claim of each line in the usage log. A damaged line is left out."""
    log = os.path.join(locations.data_folder(), usage.LOG_NAME)
    text = b"".join(files.read(name) or b"" for name in (f"{log}.1", log)).decode(errors="replace")
    return [(t, how, (repo, scope, name)) for t, how, scope, name, repo in _LOG_LINE.findall(text)]


def daily_uses(wanted: Collection[Used]) -> Counter[tuple[Used, str, str]]:
    """The count for each claim, occasion and day: the ledger's, and the log's that it lacks."""
    found: Counter[tuple[Used, str, str]] = Counter()
    counted = ""
    if os.path.exists(path()):
        with _opened() as db:
            db.conn.execute("BEGIN")  # A cycle must not count more between the two queries.
            counted = _last_by_day(db) if db.table("claim_days").exists() else ""
            query = "SELECT occasion, day, count FROM claim_days WHERE (repo, scope, id) = (?,?,?)"
            for used in wanted if counted else ():
                found.update({(used, how, day): n for how, day, n in db.execute(query, used)})
    found.update((used, how, t[:10]) for t, how, used in logged() if t > counted and used in wanted)
    return found


def _last_by_day(db: Database) -> str:
    return db.execute("SELECT max(last) FROM claim_days").fetchone()[0] or ""


def _runs(db: Database, owner: HistoryOwner, file: str) -> list[tuple[str, dict[str, int]]]:
    runs: dict[int, tuple[str, dict[str, int]]] = {}
    for run, time, query, rank in db.execute(
        "SELECT id, time, query, rank FROM eval_runs JOIN eval_ranks ON run = id"
        " WHERE account = ? AND repo = ? AND file = ? ORDER BY id",
        [owner.account, owner.repo, _storable(file)],
    ):
        runs.setdefault(run, (time, {}))[1][query] = rank
    return list(runs.values())


@contextmanager
def _opened() -> Iterator[Database]:
    # No write-ahead log: without one, the ledger can be read where nothing can be written.
    try:
        with closing(sqlite3.connect(path(), timeout=_WAIT_SECONDS)) as connection:
            yield Database(connection, execute_plugins=False)
    except sqlite3.Error as error:
        damaged = not isinstance(error, sqlite3.OperationalError)
        fix = "move it away to start a new one" if damaged else "check its rights and the disk"
        raise StorageError(f"cannot use {path()}: {error}; {fix}") from error


@contextmanager
def _writing() -> Iterator[Database]:
    files.make_folder(locations.data_folder(), private=True)
    new = not os.path.lexists(path())
    with _opened() as db:
        if new:
            with suppress(OSError):  # Some mounts have no modes.
                os.chmod(path(), 0o600)
        db.execute("PRAGMA secure_delete = ON")
        # Taking the write lock first keeps two processes from both finding a migration pending.
        db.conn.execute("BEGIN IMMEDIATE")
        _migrations.apply(db)
        yield db
        db.conn.commit()


def _storable(name: str) -> str:
    """SQLite's text must be UTF-8, which a file name need not be."""
    return name.encode(errors="backslashreplace").decode()
