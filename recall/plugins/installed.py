"""The record of what a plugin put in a host. It is committed, and so is untrusted input."""

import json
import os
import re
from typing import NamedTuple

from recall import files, locations, ownership
from recall.errors import BadFile, Refused
from recall.git.repo import Repo
from recall.plugins import protected, verbs
from recall.plugins.manifest import NAME

VERSION = 1
FOLDER = f"{locations.PROJECT_VAULT}/installed"
CLAIM, SKILL, CODE, FILE, RECORD = "claim", "skill", "code", "file", "record"
_DIGEST = "[0-9a-f]{64}"


class InstalledFile(NamedTuple):
    """`was` is the digest of what the host had there before the plugin came, if anything."""

    path: str
    kind: str
    sha256: str
    was: str = ""


class Grant(NamedTuple):
    """Something that the plugin asks to be allowed."""

    kind: str
    name: str
    detail: str = ""


class InstalledPlugin(NamedTuple):
    id: str
    version: str
    files: tuple[InstalledFile, ...]
    grants: tuple[Grant, ...]


def matches(data: bytes | None, sha256: str) -> bool:
    """Whether a host's file has this digest, before or after git converted its line ends."""
    return ownership.state(data, sha256, in_git=True) == ownership.OURS


def located(repo: Repo, plugin_id: str) -> str:
    """The record's name, from the repo's top."""
    name, cause = protected.locate(repo, f"{FOLDER}/{plugin_id}.json", (FOLDER,))
    if cause:
        raise Refused(f"cannot use {name}: {cause}; move it out of the way")
    return name


def code_folder(plugin_id: str) -> str:
    return f"{locations.PROJECT_VAULT}/{verbs.PLUGINS}/{plugin_id}"


def allowed(plugin_id: str, kind: str) -> tuple[str, ...]:
    """The protected folders in which a file of this kind has its place."""
    folders = {CLAIM: locations.PROJECT_FACTS, CODE: code_folder(plugin_id), RECORD: FOLDER}
    return protected.SKILL_FOLDERS if kind == SKILL else (folders[kind],) if kind in folders else ()


def ids(repo: Repo) -> list[str]:
    names = verbs.listed(repo.top, FOLDER, repo.top)
    return [name[:-5] for name in names if name.endswith(".json") and re.fullmatch(NAME, name[:-5])]


def render(record: InstalledPlugin) -> bytes:
    stored = {
        "record_version": VERSION,
        "id": record.id,
        "version": record.version,
        "files": [{k: v for k, v in entry._asdict().items() if v} for entry in record.files],
        "grants": [grant._asdict() for grant in record.grants],
    }
    return json.dumps(stored, indent=2).encode() + b"\n"


def read(repo: Repo, plugin_id: str) -> InstalledPlugin | None:
    name = located(repo, plugin_id)
    if (data := files.read(os.path.join(repo.top, name))) is None:
        return None
    try:
        stored = json.loads(data)
        if stored["record_version"] != VERSION:
            raise BadFile(name, 1, "a newer recall wrote this record; upgrade recall")
        entries = tuple(
            InstalledFile(item["path"], item["kind"], item["sha256"], item.get("was", ""))
            for item in stored["files"]
        )
        grants = tuple(Grant(g["kind"], g["name"], g["detail"]) for g in stored["grants"])
        texts = [stored["version"], *(field for row in (*entries, *grants) for field in row)]
        if all(isinstance(text, str) for text in texts) and all(
            re.fullmatch(f"{_DIGEST} ({_DIGEST})?", f"{e.sha256} {e.was}") for e in entries
        ):
            return InstalledPlugin(plugin_id, stored["version"], entries, grants)
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise BadFile(name, 1, "the install record is damaged; restore it from git")
