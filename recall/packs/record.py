"""`pack.toml`: where a pack's files came from, and what they held."""

import re
import tomllib
from hashlib import sha256
from typing import NamedTuple

from recall import files
from recall.errors import BadFile, Refused
from recall.packs import source as sources
from recall.packs.source import Source
from recall.vault import collisions

FILE_NAME = "pack.toml"
VERSION = 1

_HEADER = "# Written by `recall pack`. Change no file in this folder by hand.\n"


class PackRecord(NamedTuple):
    """A shipped pack has a `release` of recall in place of a `commit`. `digests` is by file."""

    source: Source
    commit: str
    release: str
    digests: dict[str, str]

    @property
    def pin(self) -> str:
        return self.commit[:7] or f"recall {self.release}"


class Unmerged(BadFile):
    """Two branches updated the pack from one source."""

    source: Source


class TooNew(BadFile):
    """A later release wrote the record."""


def digest(data: bytes) -> str:
    """What git's line ends and an editor's trailing spaces do not change."""
    lines = files.decode(data, lenient=True).rstrip().split("\n")
    return sha256("\n".join(line.rstrip() for line in lines).encode()).hexdigest()[:16]


def render(record: PackRecord) -> bytes:
    import tomlkit

    fields = {**record.source._asdict(), "commit": record.commit, "release": record.release}
    stated = {key: value for key, value in fields.items() if value or key == "folder"}
    table = {"pack_version": VERSION, **stated, "files": dict(sorted(record.digests.items()))}
    return (_HEADER + tomlkit.dumps(table)).encode()


def parse(data: bytes | None, path: str, name: str) -> PackRecord:
    """The record of the pack `name`. An error names the one command that writes it afresh."""
    text = files.decode(data, path)
    if not re.search(r"(?m)^<{7}", text):
        return _parse(text, path, name)
    ours, theirs = (_parse(side, path, name) for side in collisions.both_sides(text))
    if ours.source != theirs.source:
        cause = f"one branch follows {ours.source}, and the other {theirs.source}"
        raise BadFile(
            path, 1, f"{cause}; choose with `recall pack add URL --ref REF --name {name}`"
        )
    error = Unmerged(path, 1, f"two branches updated this pack; run `recall pack update {name}`")
    error.source = ours.source
    raise error


def _parse(text: str, path: str, name: str) -> PackRecord:
    fix = f"bring it back with git, or run `recall pack add URL --name {name}`"
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError):
        table = {}
    version, digests = table.get("pack_version"), table.get("files")
    if isinstance(version, int) and version > VERSION:
        raise TooNew(path, 1, f"a newer recall wrote this pack (format {version}); upgrade recall")
    url, ref, folder, commit, release = texts = [
        table.get(key, "") for key in (*Source._fields, "commit", "release")
    ]
    if (
        version != VERSION
        or not isinstance(digests, dict)
        or not all(isinstance(value, str) for value in (*texts, *digests.values()))
    ):
        raise BadFile(path, 1, f"the pack's record is {'damaged' if text else 'missing'}; {fix}")
    try:
        return PackRecord(sources.checked(Source(url, ref, folder)), commit, release, digests)
    except Refused as error:
        raise BadFile(path, 1, f"{str(error).partition('; ')[0]}; {fix}") from None
