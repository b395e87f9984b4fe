"""The keyword index's passages, as a model reads them. That index is the only source of text."""

import re
from hashlib import blake2b

import apsw

from recall import credentials
from recall.index import db, sections

_LAYOUT = f"{db.LAYOUT}.1:".encode()
"""Raise the last part with any change to the text that stands for a passage."""

Version = tuple[str, bytes]
"""A file's shown path, and `_LAYOUT` followed by the digest of its content."""

_MOST_CHARACTERS = 2000
_ESCAPE = re.compile(r"\\(?=\W)")
_DECORATION = re.compile(r"[\s|*`#\[\]]+|[-=_+]{3,}")


def versions(index: apsw.Connection, only: str = "1") -> dict[Version, int]:
    """The id of each file. `only` is a condition on a passage's `rowid`."""
    among = "" if only == "1" else f" WHERE id IN (SELECT file FROM passages WHERE {only})"
    found = db.rows(index, f"SELECT display, digest, id FROM files{among}")
    return {(path, _LAYOUT + digest): file for path, digest, file in found}


def texts(index: apsw.Connection, version: Version) -> list[str] | None:
    """Each passage of a file, in order, under its headings. None if the file has since changed."""
    path, digest = version[0], version[1].removeprefix(_LAYOUT)
    files = db.rows(index, "SELECT id FROM files WHERE display = ? AND digest = ?", path, digest)
    if not files:
        return None
    own = "SELECT id FROM passages WHERE file = ?"
    found = db.rows(
        index, f"SELECT heading, body FROM texts WHERE id IN ({own}) ORDER BY id", *files[0]
    )
    return [readable(found[0][0], heading, body) for heading, body in found]


def rows(index: apsw.Connection, file: int) -> list[int]:
    """The id of each passage of a file, in the order of `texts`."""
    found = db.rows(index, "SELECT id FROM passages WHERE file = ? ORDER BY id", file)
    return [row for (row,) in found]


def key(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=16).digest()


def readable(*parts: str) -> str:
    """A line for each distinct part, with no credential, and no markup to use up the tokens."""
    # Masked first as well as last: markup can be part of a credential, or hide one.
    bare = (sections.prose(credentials.masked(part)) for part in dict.fromkeys(parts))
    lines = (" ".join(_DECORATION.sub(" ", _ESCAPE.sub("", part)).split()) for part in bare)
    return credentials.masked("\n".join(lines)).strip()[:_MOST_CHARACTERS] or "-"
