"""`plugin plan`: each file operation and each grant, under one hash. Nothing is written or run."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from recall import backups, files, locations, paths
from recall.git.repo import Repo
from recall.index import claim_rows
from recall.plugins import installed, protected, verbs
from recall.plugins import manifest as manifests
from recall.plugins.installed import Grant, InstalledFile, InstalledPlugin
from recall.plugins.journal import digest
from recall.plugins.manifest import Manifest
from recall.vault.claim import ACTIVE, Claim
from recall.vault.layers import project_layer
from recall_workflows.plugins.plugin_contents import PluginContents, WantedFile

VERSION = 1
CREATE, UPDATE, REPLACE, DELETE, RESTORE = "create", "update", "replace", "delete", "restore"
KEEP, LEAVE, REFUSE = "keep", "leave", "refuse"


class FileOperation(NamedTuple):
    """`keep` finds the file as it should be. `leave` passes over one that the user has changed."""

    action: str
    path: str
    kind: str
    old: bytes | None = None
    new: bytes | None = None
    executable: bool = False
    reason: str = ""

    def fields(self) -> dict[str, object]:
        digests = {"before": digest(self.old) or None, "after": digest(self.new) or None}
        named = {"action": self.action, "path": self.path, "kind": self.kind}
        return {**named, **digests, "executable": self.executable}


class PluginPlan(NamedTuple):
    manifest: Manifest
    operations: list[FileOperation]
    grants: list[Grant]
    inputs: dict[str, str]
    warnings: list[str]

    @property
    def refused(self) -> list[FileOperation]:
        return [operation for operation in self.operations if operation.action == REFUSE]

    @property
    def changes(self) -> list[FileOperation]:
        return [op for op in self.operations if op.action not in (KEEP, LEAVE, REFUSE)]

    def covered(self) -> dict[str, object]:
        """All that the hash covers. It holds no absolute path, time or file mode."""
        return {
            "plan_version": VERSION,
            "id": self.manifest.id,
            "version": self.manifest.version,
            "inputs": self.inputs,
            "operations": [operation.fields() for operation in self.operations],
            "grants": [grant._asdict() for grant in self.grants],
        }

    @property
    def hash(self) -> str:
        text = json.dumps(self.covered(), sort_keys=True, separators=(",", ":"))
        return backups.digest(text.encode())


def make(repo: Repo, manifest: Manifest) -> PluginPlan:
    contents, earlier = PluginContents(manifest), installed.read(repo, manifest.id)
    owned = {entry.path: entry for entry in earlier.files} if earlier else {}
    clashes = _clashes(repo, contents.claims, owned) | _taken_verbs(repo, manifest)
    operations: dict[str, FileOperation] = {}
    entries: dict[str, InstalledFile] = {}
    for wanted in contents.files:
        operation, entry = _decide(repo, manifest.id, wanted, owned)
        if reason := clashes.get(wanted.target):
            operation = operation._replace(action=REFUSE, reason=reason)
        if operations.setdefault(operation.path, operation) != operation:
            operations[operation.path] = _refused(operation, "the plugin has two files for it")
        entries[entry.path] = entry
    shared = shared_paths(repo, manifest.id)
    for entry in owned.values():
        if entry.path not in entries and entry.was:
            entries[entry.path] = entry  # What it replaced lies on one machine; `remove` has it.
        elif entry.path not in entries:
            operations[entry.path] = withdrawal(repo, manifest.id, entry, shared)
    _refuse_collisions(operations)
    grants = [
        *contents.grants,
        *(Grant("replace", op.path) for op in operations.values() if op.action == REPLACE),
        *(Grant("executable", op.path) for op in operations.values() if op.executable),
    ]
    record = InstalledPlugin(manifest.id, manifest.version, tuple(sorted(entries.values())), ())
    lasting = tuple(grant for grant in grants if grant.kind != "replace")
    last = _recording(repo, record._replace(grants=lasting))
    in_order = [operations[path] for path in sorted(operations)]
    return PluginPlan(manifest, [*in_order, last], grants, contents.inputs, contents.warnings)


def shared_paths(repo: Repo, plugin_id: str) -> set[str]:
    """The files that other plugins count on."""
    others = (installed.read(repo, other) for other in installed.ids(repo) if other != plugin_id)
    return {entry.path for record in others if record for entry in record.files}


def withdrawal(repo: Repo, plugin_id: str, entry: InstalledFile, shared: set[str]) -> FileOperation:
    """How to remove one of the plugin's files. The record is untrusted, so its path is checked."""
    name, cause = protected.locate(repo, entry.path, installed.allowed(plugin_id, entry.kind))
    left = FileOperation(LEAVE, name, entry.kind, reason=cause)
    if cause:
        return left
    old = files.read(os.path.join(repo.top, name))
    left = left._replace(old=old, new=old)
    if old is None or entry.was == entry.sha256:
        return left._replace(action=KEEP)
    if not installed.matches(old, entry.sha256):
        return left._replace(reason="it was changed")
    if name in shared:
        return left._replace(reason="another plugin has it too")
    if not entry.was:
        return left._replace(action=DELETE, new=None)
    original = backups.load(f"{entry.was[:16]}-{os.path.basename(name)[-50:]}")
    if original is None:
        return left._replace(reason="what it replaced is not on this machine; restore it from git")
    return left._replace(action=RESTORE, new=original)


def _decide(
    repo: Repo, plugin_id: str, wanted: WantedFile, owned: Mapping[str, InstalledFile]
) -> tuple[FileOperation, InstalledFile]:
    name, cause = protected.locate(repo, wanted.target, installed.allowed(plugin_id, wanted.kind))
    old = None if cause else files.read(os.path.join(repo.top, name))
    operation = FileOperation(CREATE, name, wanted.kind, old, wanted.data, wanted.executable)
    was = known.was if (known := owned.get(name)) else digest(old)
    entry = InstalledFile(name, wanted.kind, digest(wanted.data), was)
    if cause:
        return _refused(operation, cause), entry
    if old is None:
        return operation, entry
    if old == wanted.data:
        return operation._replace(action=KEEP), entry
    brought = known and known.was != known.sha256 and installed.matches(old, known.sha256)
    if known and brought and known.sha256 != entry.sha256:
        return operation._replace(action=UPDATE), entry
    if installed.matches(old, entry.sha256):
        kept = entry if known else entry._replace(was=entry.sha256)
        return operation._replace(action=KEEP, new=old), kept
    if known and known.sha256 == entry.sha256:
        return operation._replace(action=LEAVE, new=old, reason="it was changed"), entry
    if wanted.replace:
        return operation._replace(action=REPLACE), entry._replace(was=digest(old))
    return _refused(operation, "the host has another version; move that away"), entry


def _recording(repo: Repo, record: InstalledPlugin) -> FileOperation:
    name = installed.located(repo, record.id)
    old, new = files.read(os.path.join(repo.top, name)), installed.render(record)
    if installed.matches(old, digest(new)):
        return FileOperation(KEEP, name, installed.RECORD, old, old)
    return FileOperation(CREATE if old is None else UPDATE, name, installed.RECORD, old, new)


def _refused(operation: FileOperation, reason: str) -> FileOperation:
    return operation._replace(action=REFUSE, reason=reason)


def _refuse_collisions(operations: dict[str, FileOperation]) -> None:
    """Two names that are one on macOS or Windows, and a file where another needs a folder."""
    first = {protected.key(path): path for path in sorted(operations, reverse=True)}
    for path, operation in operations.items():
        parts = protected.key(path).split("/")
        for end in range(1, len(parts) + 1):
            other = first.get("/".join(parts[:end]), path)
            if other != path and operation.action != REFUSE:
                operations[path] = _refused(operation, f"it collides with {other}")


def _clashes(repo: Repo, claims: Mapping[str, Claim], owned: Iterable[str]) -> dict[str, str]:
    """A plugin's claim never retires one of the host's, nor competes with it."""
    if not claims:
        return {}
    ours = {os.path.join(repo.top, *name.split("/")) for name in (*owned, *claims)}
    hosts = [c for c in claim_rows.load(repo, [project_layer(repo)]).claims if c.path not in ours]
    return {
        target: f"it conflicts with the host's {other.id}; retire that first"
        for target, claim in claims.items()
        for other in hosts
        if other.id == claim.id or (other.status == ACTIVE and _competes(claim, other))
    }


def _taken_verbs(repo: Repo, manifest: Manifest) -> dict[str, str]:
    target = f"{installed.code_folder(manifest.id)}/{manifests.FILE_NAME}"
    names = {command.name for command in manifest.commands}
    for verb in verbs.in_vault(locations.project_vault(repo), repo.top)[0]:
        if verb.name in names and verb.plugin != manifest.id:
            owner = paths.shown(verb.path, repo.top)
            return {target: f"{owner} already has the verb `{verb.name}`"}
    return {}


def _competes(claim: Claim, other: Claim) -> bool:
    same = claim.stated_identity and claim.stated_identity == other.stated_identity
    return other.id in claim.supersedes or bool(same and claim.status == ACTIVE)
