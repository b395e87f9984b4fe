"""Adding and removing one file's rows."""

import marshal
from zlib import crc32

import apsw

from recall.index import db, documents
from recall.index.documents import Document, IndexJob
from recall.index.state import CLAIM

_FTS_COLUMNS = "rowid, path, title, trail, heading, body, markup"


class Outdated(Exception):
    """Stored text no longer gives the words that it was indexed with: only a rebuild is right."""


def add(index: apsw.Connection, job: IndexJob, document: Document) -> None:
    values = (job.display, job.kind, job.status, *document[:6])
    index.execute("INSERT INTO files VALUES (NULL,?,?,?,?,?,?,?,?,?)", values)
    file = index.last_insert_rowid()
    first = db.rows(index, "SELECT ifnull(max(id), 0) + 1 FROM passages")[0][0]
    passages, texts, words = [], [], []
    for row, (line, shown, stems, text, columns) in enumerate(document.passages, first):
        passages.append((row, file, line, stems))
        texts.append((row, shown, marshal.dumps(columns[:-2]), _checksum(columns[-2:]), text))
        words.append((row, *columns))
    index.executemany("INSERT INTO passages VALUES (?,?,?,?)", passages)
    index.executemany("INSERT INTO texts VALUES (?,?,?,?,?)", texts)
    index.executemany(f"INSERT INTO fts({_FTS_COLUMNS}) VALUES (?,?,?,?,?,?,?)", words)
    index.executemany(f"INSERT INTO links VALUES (?,?,{file})", document.links)


def remove(index: apsw.Connection, display: str) -> bool:
    """Remove a file, and say whether it was there.

    FTS5 is given the words that it indexed, which keeps its statistics those of a fresh build.
    """
    found = db.rows(index, "SELECT id, kind = ? FROM files WHERE display = ?", CLAIM, display)
    if not found:
        return False
    file, is_claim = found[0]
    own = "IN (SELECT id FROM passages WHERE file = ?)"
    words = []
    for row, names, checksum, text in db.rows(
        index, f"SELECT id, names, checksum, body FROM texts WHERE id {own}", file
    ):
        columns = documents.text_columns(text)
        if _checksum(columns) != checksum:
            raise Outdated
        words.append((row, *db.unpack(names), *columns))
    if is_claim:  # It may be going because it held a secret.
        configure(index, "secure-delete", 1)
    index.executemany(
        f"INSERT INTO fts(fts, {_FTS_COLUMNS}) VALUES ('delete',?,?,?,?,?,?,?)", words
    )
    if is_claim:
        configure(index, "secure-delete", 0)
    index.execute(
        f"DELETE FROM texts WHERE id {own}; DELETE FROM passages WHERE file = ?;"
        "DELETE FROM links WHERE source = ?; DELETE FROM files WHERE id = ?",
        (file,) * 4,
    )
    return True


def configure(index: apsw.Connection, option: str, value: int) -> None:
    index.execute("INSERT INTO fts(fts, rank) VALUES (?, ?)", (option, value))


def _checksum(columns: tuple[str, ...]) -> int:
    return crc32("\0".join(columns).encode(errors="replace"))
