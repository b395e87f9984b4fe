"""`vectors.db`: a vector for each distinct passage text, and the files that hold each one.

It holds no text. A file's vectors count only while the keyword index has the same path and digest.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import get_type_hints

import apsw

from recall.embeddings.identity import Identity
from recall.embeddings.model import Unavailable
from recall.embeddings.passages import Version
from recall.index import db

FORMAT = 1
MOST_NEAREST = 4096
"""sqlite-vec's limit."""

_SCHEMA = """
CREATE TABLE meta(key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE files(id INTEGER PRIMARY KEY, path TEXT UNIQUE, digest BLOB);
CREATE TABLE texts(id INTEGER PRIMARY KEY, key BLOB UNIQUE);
CREATE TABLE passages(file INT, position INT, text INT, PRIMARY KEY (file, position)) WITHOUT ROWID;
CREATE INDEX passages_text ON passages(text);
CREATE VIRTUAL TABLE vectors USING vec0(vector float[{width}] distance_metric=cosine,
    chunk_size=256);
"""


class VectorStore:
    """Owns the connection. `identity` is None unless the file holds vectors of this format."""

    def __init__(self, connection: apsw.Connection) -> None:
        self.db = connection
        try:
            _load_extension(connection)
            connection.execute("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON").fetchall()
            self.identity = self._stored_identity()
        except BaseException:
            connection.close()
            raise

    @classmethod
    def existing(cls, path: str) -> VectorStore:
        """A store that has an identity. Raises if there is none, and creates nothing."""
        if os.path.exists(path):
            store = cls(db.connect(path, create=False))
            if store.identity:
                return store
            store.close()
        raise Unavailable("there are no vectors; run `recall embed`")

    def close(self) -> None:
        self.db.close()

    def reset(self, identity: Identity) -> None:
        """Drop every vector, and take this model's from now on."""
        with self._transaction("IMMEDIATE"):
            for table in ("vectors", "passages", "texts", "files", "meta"):
                self.db.execute(f"DROP TABLE IF EXISTS {table}")
            self.db.execute(_SCHEMA.format(width=identity.width))
            values = {"format": FORMAT, **asdict(identity)}
            self.db.executemany("INSERT INTO meta VALUES (?, ?)", values.items())
        self.identity = identity

    def versions(self) -> dict[Version, int]:
        found = db.rows(self.db, "SELECT path, digest, id FROM files")
        return {(path, digest): file for path, digest, file in found}

    def count(self) -> int:
        return int(db.rows(self.db, "SELECT count(*) FROM texts")[0][0])

    def has(self, key: bytes) -> bool:
        return self._text_id(key) is not None

    def add(self, files: Mapping[Version, list[bytes]], vectors: Mapping[bytes, bytes]) -> None:
        """Store files, each as the keys of its passages, with the vectors of the new keys."""
        with self._checked("IMMEDIATE"):
            for key, vector in vectors.items():
                if not self.has(key):
                    self.db.execute(
                        "INSERT INTO texts VALUES (NULL, ?);"
                        "INSERT INTO vectors(rowid, vector) VALUES (last_insert_rowid(), ?)",
                        (key, vector),
                    )
            for (path, digest), keys in files.items():
                texts = list(map(self._text_id, keys))
                if None in texts:
                    continue  # Another process pruned it meanwhile, so the file stays pending.
                self._remove(path)
                self.db.execute("INSERT INTO files VALUES (NULL, ?, ?)", (path, digest))
                insert = f"INSERT INTO passages VALUES ({self.db.last_insert_rowid()}, ?, ?)"
                self.db.executemany(insert, enumerate(texts))

    def prune(self, current: Collection[Version]) -> int:
        """Remove every other file, and the vectors that no file uses. Returns how many vectors."""
        with self._checked("IMMEDIATE"):
            for version in self.versions():
                if version not in current:
                    self._remove(version[0])
            query = "SELECT id FROM texts WHERE id NOT IN (SELECT text FROM passages)"
            unused = db.rows(self.db, query)
            self.db.executemany("DELETE FROM vectors WHERE rowid = ?", unused)
            self.db.executemany("DELETE FROM texts WHERE id = ?", unused)
        return len(unused)

    def nearest(
        self, vector: bytes, count: int, among: Collection[Version]
    ) -> list[tuple[float, Version, int]]:
        """The cosine, file and position of each passage with one of the `count` nearest texts."""
        with self._checked("DEFERRED"):
            stored = self.versions()
            files = {file: version for version, file in stored.items() if version in among}
            held = f"SELECT text FROM passages WHERE file IN ({db.numbers(files)})"
            query = "SELECT rowid, distance FROM vectors WHERE vector MATCH ? AND k = ?"
            query += f" AND rowid IN ({held})" if len(files) < len(stored) else ""
            distances = dict(db.rows(self.db, query, vector, count)) if files else {}
            query = "SELECT file, position, text FROM passages WHERE text IN"
            return [
                (1 - distances[text], files[file], position)
                for file, position, text in db.rows(self.db, f"{query} ({db.numbers(distances)})")
                if file in files
            ]

    def _text_id(self, key: bytes) -> int | None:
        found = db.rows(self.db, "SELECT id FROM texts WHERE key = ?", key)
        return found[0][0] if found else None

    def _remove(self, path: str) -> None:
        self.db.execute(
            "DELETE FROM passages WHERE file = (SELECT id FROM files WHERE path = ?);"
            "DELETE FROM files WHERE path = ?",
            (path, path),
        )

    def _stored_identity(self) -> Identity | None:
        values: dict[str, object] = dict(db.meta(self.db))
        if values.pop("format", None) != FORMAT:
            return None
        types = {name: type(value) for name, value in values.items()}
        if types != get_type_hints(Identity):
            raise db.Damaged
        return Identity(**values)  # type: ignore[arg-type]

    @contextmanager
    def _checked(self, mode: str) -> Iterator[None]:
        with self._transaction(mode):
            if self._stored_identity() != self.identity:
                raise Unavailable("another process changed the vectors' model; run this again")
            yield

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[None]:
        self.db.execute(f"BEGIN {mode}")
        try:
            yield
            self.db.execute("COMMIT")
        finally:
            if self.db.in_transaction:
                self.db.execute("ROLLBACK")


def _load_extension(connection: apsw.Connection) -> None:
    import sqlite_vec

    connection.enable_load_extension(True)
    try:
        connection.load_extension(sqlite_vec.loadable_path())
    except apsw.ExtensionLoadingError as error:
        raise Unavailable(f"cannot load sqlite-vec ({error}); install it again") from error
    finally:
        connection.enable_load_extension(False)
