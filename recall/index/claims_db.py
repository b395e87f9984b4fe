"""`claims.db`, the index's second file: the claims, and what the hooks have prepared from them.

It lies beside `index.db` and has its own lock, so nothing that needs claims waits for prose to be
indexed. Any fault here counts as "not stored", and the caller reads the files themselves.
"""

from __future__ import annotations

import marshal
import os
from zlib import crc32

import apsw

from recall import build_id, files, locations
from recall.errors import RecallError
from recall.git.repo import Repo
from recall.vault.claim import Claim

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

FILE_NAME = "claims.db"
CLAIM_COLUMNS = ", ".join(f'"{name}"' for name in Claim._fields)

_BUSY_MS = 50
_SCHEMA = f"""
CREATE TABLE claims(place TEXT, mark INT, checksum INT, findings TEXT, {CLAIM_COLUMNS},
    PRIMARY KEY (place, path));
CREATE TABLE watches(place TEXT PRIMARY KEY, paths BLOB, marks INT);
CREATE TABLE prepared(name TEXT, item TEXT, checksum INT, value BLOB, PRIMARY KEY (name, item));
"""
_FAULTS = (apsw.Error, RecallError, OSError, UnicodeError)


def checksum(values: Any) -> int:
    """Stored beside each row, since SQLite does not notice a changed letter."""
    return crc32(marshal.dumps(values, 2))


class ClaimsDb:
    """The file of one work tree and account. With `write` false it is only read."""

    def __init__(self, repo: Repo | None, *, write: bool = True) -> None:
        self._repo, self._may_write = repo, write
        self._path = ""
        self._db: apsw.Connection | None = None
        self._is_ours = False
        self.versions: dict[object, int | None] = {}
        """Of each layer that was checked while this was open."""

    def __enter__(self) -> ClaimsDb:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db, self._is_ours = None, False

    def select(self, query: str, *values: Any) -> list[Any]:
        try:
            db = self._connect(create=False)
            self._is_ours = self._is_ours or db.pragma("user_version") == _build()
            return db.execute(query, values).fetchall() if self._is_ours else []
        except _FAULTS:
            return []

    def store(self, *steps: tuple[str, Iterable[Sequence[Any]]]) -> None:
        """Run each statement on its rows of values, all in one transaction."""
        if not self._may_write:
            return
        try:
            db = self._connect(create=True)
            # A deleted claim's text must not linger in the file's free pages.
            db.execute("PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL").fetchall()
            db.execute("BEGIN IMMEDIATE")
            if db.pragma("user_version") != _build():
                _reset(db)
            for statement, rows in steps:
                db.executemany(statement, rows)
            db.execute("COMMIT")
        except (apsw.CorruptError, apsw.NotADBError):
            self.discard()
        except _FAULTS:
            self.close()  # This ends a transaction that was left open.

    def discard(self) -> None:
        self.close()
        try:
            os.unlink(self._file())
        except _FAULTS:
            pass

    def _file(self) -> str:
        self._path = self._path or os.path.join(locations.storage(self._repo).folder, FILE_NAME)
        return self._path

    def _connect(self, *, create: bool) -> apsw.Connection:
        if self._db is None:
            if create and not os.path.exists(self._file()):
                files.make_folder(os.path.dirname(self._path), private=True)
                os.close(os.open(self._path, os.O_CREAT | os.O_RDONLY, 0o600))
            self._db = apsw.Connection(self._file(), flags=apsw.SQLITE_OPEN_READWRITE)
            self._db.set_busy_timeout(_BUSY_MS)
        return self._db


def _build() -> int:
    """Another build may parse claims in another way, or have other tables."""
    return crc32(_SCHEMA.encode(), build_id.installed() % 2**32) % 2**31


def _reset(db: apsw.Connection) -> None:
    for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
        db.execute('DROP TABLE "{}"'.format(str(name).replace('"', '""')))
    db.execute(f"{_SCHEMA} PRAGMA user_version = {_build()}")
