"""Captures: text that waits in an inbox to become claims, and is then archived."""

import os
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from hashlib import sha256
from itertools import count
from typing import NamedTuple

from recall import credentials, files, limits, locations
from recall.errors import BadFile
from recall.vault import frontmatter, layers, lock
from recall.vault.claim import HUMAN
from recall.vault.frontmatter import Bare

VERSION = "1"
NOTE, PART, CHAT, TYPED = "note", "part", "chat", "typed"
"""A capture is a whole note, what is new in one, a person's turns in a chat, or typed text."""
TYPED_FOLDER = "compile"

_ENDINGS = (".md", ".markdown", ".txt", ".diff")
_FIELDS = ("kind", "project", "account", "origin", "repo")
_OUR_HEAD = re.compile(r"---\r?\ncapture_version:")
_NAME = re.compile(r"\d{8}T\d{6}Z-(.+?)(?:\.(\d+))?\.md")


class Capture(NamedTuple):
    """`source` is `agent@machine`. `project` names a private layer, and may be empty.

    `note` identifies the note or chat that `text` came from, and `origin` is its location.
    `repo` is the project's folder on the machine that captured it.
    """

    source: str
    text: str
    kind: str = PART
    project: str = ""
    account: str = ""
    origin: str = ""
    note: str = ""
    captured: str = ""
    repo: str = ""


class Filed(NamedTuple):
    """A capture, and its file. `name` is relative to the inbox."""

    capture: Capture
    path: str
    name: str
    data: bytes


def folder(vault: str) -> str:
    return os.path.join(vault, "inbox")


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:16]


def note_name(label: str, key: str) -> str:
    """`label` as a short file name, made unique by `key`."""
    slug = "-".join(re.findall("[a-z0-9]+", credentials.masked(label).lower()))[:40].strip("-")
    return f"{slug or 'note'}-{digest(key)[:10]}"


def note_of(path: str) -> tuple[str, str] | None:
    """The source and note that a capture's path shows, in the inbox or the archive."""
    *folders, name = path.replace(os.sep, "/").split("/")
    match = _NAME.fullmatch(name)
    return (folders[-1], match[1]) if match and folders else None


def planned(capture: Capture) -> Filed:
    """The capture as it would be filed in the personal inbox, with its credentials masked."""
    text, origin = (credentials.masked(_valid_utf8(t)) for t in (capture.text, capture.origin))
    capture = capture._replace(text=text, origin=origin)
    fields = {
        "capture_version": Bare(VERSION),
        **{key: getattr(capture, key) for key in _FIELDS},
        "captured": Bare(capture.captured),
    }
    head = frontmatter.render({key: value for key, value in fields.items() if value})
    stem = f"{capture.source}/{re.sub('[-:]', '', capture.captured)}-{capture.note}"
    inbox = folder(locations.personal_vault())
    name = next(n for n in _numbered(f"{stem}.md") if not os.path.lexists(os.path.join(inbox, n)))
    return Filed(capture, os.path.join(inbox, *name.split("/")), name, (head + text).encode())


def file(filed: Filed) -> None:
    """Store a planned capture. The caller holds the vault's lock."""
    lock.local_folder(layers.global_layer(), "inbox")
    files.replace(filed.path, None, filed.data, mode=0o600)


def waiting(inbox: str) -> list[str]:
    """The paths of the captures in an inbox, oldest first within each source."""
    found = []
    for parent, folders, names in os.walk(inbox):
        skipped = (layers.HELD,) if parent == inbox else ()
        folders[:] = [name for name in folders if name[0] != "." and name not in skipped]
        found += [os.path.join(parent, name) for name in names if _is_capture_name(name)]
    return sorted((path for path in found if not os.path.islink(path)), key=_filing_order)


def read(path: str, inbox: str) -> Filed | None:
    """The capture in a file, if it is still there. One that recall did not file has no project."""
    if (data := files.read(path, limit=limits.CAPTURE_BYTES)) is None:
        return None
    name = os.path.relpath(path, inbox).replace(os.sep, "/")
    text = credentials.masked(files.decode(data, path))
    top = name.rpartition("/")[0].partition("/")[0]
    capture = Capture(_source(top), text, origin=credentials.masked(name))
    if top == TYPED_FOLDER:
        capture = capture._replace(kind=TYPED)
    elif _OUR_HEAD.match(text):
        capture = _with_fields(capture, frontmatter.parse(text, path), path)
    elif name.endswith(".diff"):
        capture = capture._replace(text=_added_lines(text))
    return Filed(capture, path, name, data)


def archived(filed: Filed, day: str, mask: Callable[[str], str]) -> tuple[str, bytes]:
    """Where in the personal vault a capture goes once it is read, and its bytes there."""
    data = mask(files.decode(filed.data, filed.path)).encode()
    names = _numbered(f"archive/inbox/{day}/{mask(_valid_utf8(filed.name))}")
    vault = locations.personal_vault()
    return next(n for n in names if files.read(os.path.join(vault, n)) in (None, data)), data


def is_quarantined(source: str) -> bool:
    config = locations.personal_config()
    patterns = config.get("harvest.quarantine")
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise config.fault("harvest.quarantine", '`quarantine` must list sources, as in ["codex"]')
    names = (source.lower(), source.lower().partition("@")[0])
    listed = any(fnmatchcase(name, pattern.lower()) for name in names for pattern in patterns)
    return listed and source not in config.get("trusted_sources")


def _is_capture_name(name: str) -> bool:
    lower = name.lower()
    return lower.endswith(_ENDINGS) and name[0] not in ".~" and lower != "readme.md"


def _filing_order(path: str) -> tuple[str, str, int]:
    parent, name = os.path.split(path)
    match = _NAME.fullmatch(name)
    return (parent, name[: match.end(1)], int(match[2] or 1)) if match else (parent, name, 1)


def _source(folder_name: str) -> str:
    """Anyone can drop a file in an inbox, so a capture's source is never `human`."""
    usable = re.fullmatch(r"[\w.-]{1,64}(@[\w.-]{1,64})?", folder_name)
    return folder_name if usable and folder_name.lower().partition("@")[0] != HUMAN else "inbox"


def _with_fields(capture: Capture, page: frontmatter.Page, path: str) -> Capture:
    fields = {key: value for key, value in page.fields.items() if isinstance(value, str)}
    if fields.get("capture_version") != VERSION:
        raise BadFile(path, 2, "a newer release filed this capture; upgrade recall to read it")
    for key in ("project", "account"):
        if re.search(r"^\.|[/\\:\0]", fields.get(key, "")):
            cause = f"`{key}` is not a folder's name; remove any leading dot, slash or colon"
            raise BadFile(path, page.line_of(key), cause)
    kept = {key: fields.get(key, "") for key in _FIELDS}
    return capture._replace(text=page.body, **kept)


def _added_lines(diff: str) -> str:
    """Regesto files a changed note as a unified diff."""
    lines = (line for line in diff.split("\n") if not line.startswith(("+++ ", "-")))
    return "\n".join(line[1:] if line.startswith("+") else "" for line in lines)


def _numbered(name: str) -> Iterator[str]:
    stem, ending = os.path.splitext(name)
    yield name
    yield from (f"{stem}.{number}{ending}" for number in count(2))


def _valid_utf8(text: str) -> str:
    return text.encode(errors="replace").decode()
