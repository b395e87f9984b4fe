"""Connecting agents to recall and disconnecting them: the plan, and carrying it out."""

import os
import shutil
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recall import backups, extras, files, locations, manifest, paths
from recall.errors import Refused, StorageError
from recall.files import FileChange
from recall.finding import Finding
from recall.index import claim_rows
from recall.instructions.agent import Agent
from recall.manifest import Entry
from recall.vault.catalog import Catalog
from recall.vault.layers import global_layer
from recall_adapters import skills
from recall_adapters.settings import peek, registration
from recall_adapters.settings.registration import HOOKS, SERVER, ByHand
from recall_compiler.plan import Plan
from recall_workflows.compile import user_files, user_staleness
from recall_workflows.compile.user_files import RULES
from recall_workflows.install.report import CREATE, MANUAL, REMOVE, UNCHANGED, UPDATE, Step, action

SETTINGS, SKILL = "settings", "skill"
NEEDS_EXTRA = (
    "the MCP server needs recall's `mcp` extra;"
    f" in recall's checkout run `{extras.command('mcp')}`, then install again"
)


class InstallPlan(NamedTuple):
    """`links` gives where each link is to lead, or None where it is to be removed.

    `originals` are the paths and bytes that `uninstall` will restore.
    """

    steps: list[Step]
    put: list[Entry]
    drop: list[Entry]
    edits: list[FileChange]
    links: dict[str, str | None]
    originals: list[tuple[str, bytes]]
    blocks: Plan | None = None


def is_present(agent: Agent) -> bool:
    """Whether the user has this agent."""
    folder = agent.path()
    has_folder = bool(agent.folder) and os.path.isdir(folder) and not _made_for_the_index(folder)
    has_other = os.path.isdir(os.path.expanduser(agent.other_folder))
    return has_folder or has_other or any(map(shutil.which, agent.programs))


def _made_for_the_index(folder: str) -> bool:
    """The index lies in Claude Code's folder, which we create, privately, for those who lack it."""
    private = os.name != "posix" or not os.stat(folder).st_mode & 0o077
    return private and os.access(folder, os.R_OK) and os.listdir(folder) == ["recall"]


def _user_file(agent: Agent) -> str:
    """The user-level file that the agent reads now: ours must neither hide one nor be hidden."""
    usual = agent.path(agent.user_file)
    for path in _rivals(agent):
        if os.path.isfile(path) and (path == usual or (peek.data(path) or b"").strip()):
            return path
    return usual


def _rivals(agent: Agent) -> list[str]:
    slot = next((slot for slot in agent.reading.user if agent.user_file in slot), ())
    return [agent.path(name) for name in slot]


def plan_install(chosen: Sequence[Agent]) -> InstallPlan:
    """Raises, before anything is written, for a file that cannot be understood."""
    known, plan = manifest.load(), InstallPlan([], [], [], [], {}, [])
    for agent in chosen:
        own = {entry.path: entry for entry in known if entry.owner == agent.name}
        if agent.user_file:
            _connect_rules(plan, agent, own)
        for path, parts in registration.places(agent).items():
            _register(plan, agent, _entry(agent, SETTINGS, path, own), parts)
        for path, source in skills.links(agent).items():
            _link(plan, _entry(agent, SKILL, path, own), source)
    return _with_blocks(plan, known, plan.put)


def plan_uninstall(chosen: Sequence[Agent]) -> InstallPlan:
    """Covers the manifest's files, and also the usual places in case the manifest was lost."""
    known, plan = manifest.load(), InstallPlan([], [], [], [], {}, [])
    leaving = {agent.name for agent in chosen}
    shared = {entry.path for entry in known if entry.owner not in leaving}
    for agent in chosen:
        own = {entry.path: entry for entry in known if entry.owner == agent.name}
        for entry in ({entry.path: entry for entry in _usual(agent)} | own).values():
            if entry.kind == SETTINGS:
                _unregister(plan, agent, entry)
            elif entry.kind == RULES and not _writable(entry.path) and entry.path in own:
                reason = "it is read-only; delete the block between recall's markers by hand"
                plan.steps.append(Step(agent.name, MANUAL, entry.path, (RULES,), reason))
            elif entry.kind in (RULES, SKILL):
                plan.drop.append(entry)
            unlink = entry.kind == SKILL and entry.path not in {*shared, *plan.links}
            if unlink and skills.is_ours(entry.path):
                plan.links[entry.path] = None
                plan.steps.append(Step(agent.name, REMOVE, entry.path, (SKILL,)))
    return _with_blocks(plan, known, plan.drop)


def plan_move(agent: Agent, former: Entry) -> InstallPlan:
    """Move the global block from where an earlier release put it."""
    path = os.path.join(os.path.dirname(former.path), os.path.basename(agent.user_file))
    plan = InstallPlan([], [former._replace(path=path)], [former], [], {}, [])
    return _with_blocks(plan, manifest.load(), [former, *plan.put])


def apply(plan: InstallPlan) -> list[Finding]:
    """Carry out a plan, under the manifest's lock and then the personal vault's."""
    for path, original in plan.originals:
        backups.save(path, original)
    for edit in plan.edits:
        if edit.differs and edit.old is not None:
            backups.save(edit.path, edit.old)
    for target in plan.blocks.changes if plan.blocks else ():
        if target.old is not None:
            backups.save(target.name, target.old)
    manifest.update(put=plan.put)
    for edit in plan.edits:
        edit.apply()
    for path, source in plan.links.items():
        _relink(path, source)
    findings = user_files.apply(plan.blocks) if plan.blocks else []
    user_staleness.forget()
    files.remove_empty_folders(folder for entry in plan.drop for folder in entry.folders)
    manifest.update(drop=plan.drop)
    return findings


def _entry(agent: Agent, kind: str, path: str, own: dict[str, Entry]) -> Entry:
    entry = own.get(path, Entry(agent.name, kind, path))
    return entry._replace(folders=tuple(sorted({*entry.folders, *manifest.missing_folders(path)})))


def _usual(agent: Agent) -> Iterator[Entry]:
    path = _user_file(agent)
    # An agent may fall back on another's file, whose block is not its own to take out.
    if agent.user_file and paths.inside(path, agent.path()) and _has_block(path):
        yield Entry(agent.name, RULES, path)
    yield from (Entry(agent.name, SETTINGS, path) for path in registration.places(agent))
    yield from (Entry(agent.name, SKILL, path) for path in skills.links(agent))


def _has_block(path: str) -> bool:
    return "<!-- recall:begin" in files.decode(peek.data(path), lenient=True)


def _connect_rules(plan: InstallPlan, agent: Agent, own: dict[str, Entry]) -> None:
    path = _user_file(agent)
    others = [*_rivals(agent), agent.path(agent.former_user_file)]
    plan.drop.extend(own[other] for other in others if other in own and other != path)
    if _writable(path):
        plan.put.append(_entry(agent, RULES, path, own)._replace(vault=locations.personal_vault()))
    else:
        reason = "it is read-only, so it gets no global rules; make it writable and install again"
        plan.steps.append(Step(agent.name, MANUAL, path, (RULES,), reason))
        plan.drop.extend([own[path]] if path in own else [])


def _with_blocks(
    plan: InstallPlan, known: Sequence[Entry], reported: Sequence[Entry]
) -> InstallPlan:
    """Add the user-level blocks as they should be once the manifest has changed."""
    changed = {(entry.owner, entry.path) for entry in (*plan.put, *plan.drop)}
    after = [entry for entry in known if (entry.owner, entry.path) not in changed] + plan.put
    cleared = [e.path for e in plan.drop if e.kind == RULES and os.path.isfile(e.path)]
    layer = global_layer()
    catalog = claim_rows.load(None, [layer], write=False) if os.path.isdir(layer.vault) else None
    try:
        blocks = user_files.preview(catalog, after, cleared)
    except (Refused, StorageError):
        # Another agent's file that cannot be read is left out, and does not stop these.
        after = [entry for entry in after if entry in plan.put or _compiles(catalog, entry)]
        blocks = user_files.preview(catalog, after, cleared)
    blocks = blocks._replace(targets=[t for t in blocks.targets if _writable(t.name)])
    changes = {os.path.realpath(t.name): action(t.old, t.new) for t in blocks.changes}
    steps = []
    for entry in (entry for entry in reported if entry.kind == RULES):
        done = changes.get(os.path.realpath(entry.path))
        if done or entry in plan.put:
            steps.append(Step(entry.owner, done or UNCHANGED, entry.path, (RULES,)))
    return plan._replace(steps=steps + plan.steps, blocks=blocks)


def _compiles(catalog: Catalog | None, entry: Entry) -> bool:
    try:
        user_files.preview(catalog, [entry])
    except (Refused, StorageError):
        return False
    return True


def _register(plan: InstallPlan, agent: Agent, entry: Entry, parts: Sequence[str]) -> None:
    path, old = entry.path, files.read(entry.path)
    before = files.decode(old, path)
    text, done = before, []
    for part in parts:
        try:
            if part == SERVER and extras.missing("mcp"):
                plan.steps.append(Step(agent.name, MANUAL, path, (part,), NEEDS_EXTRA))
                continue
            text = registration.added(agent, [part], text, path)
            done.append(part)
        except ByHand as error:
            line = registration.snippet(agent, [part])
            plan.steps.append(Step(agent.name, MANUAL, path, (part,), str(error), line))
    if text != before and not _writable(path):
        line = registration.snippet(agent, done)
        plan.steps.append(Step(agent.name, MANUAL, path, tuple(done), "it is read-only", line))
    elif done:
        new = files.encode(text, like=old)
        original = _original(agent, entry, done, old)
        backup = "" if original is None else backups.name_of(path, original)
        plan.put.append(entry._replace(sha256=backups.digest(new), backup=backup))
        plan.edits.append(FileChange(path, old, new, mode=0o600))
        if original is not None:
            plan.originals.append((path, original))
        plan.steps.append(Step(agent.name, action(old, new), path, tuple(done)))


def _unregister(plan: InstallPlan, agent: Agent, entry: Entry) -> None:
    path, old = entry.path, files.read(entry.path)
    if not entry.sha256 and "recall" not in files.decode(old, lenient=True):
        return
    named = {os.path.basename(p): parts for p, parts in registration.places(agent).items()}
    parts = named.get(os.path.basename(path), (HOOKS, SERVER))
    try:
        new = _original(agent, entry, parts, old)
        if new != old and not _writable(path):
            raise ByHand("it is read-only")
    except ByHand as error:
        reason = f"{error}; delete recall's entries by hand"
        plan.steps.append(Step(agent.name, MANUAL, path, parts, reason))
        return
    plan.drop.append(entry)
    if new != old:
        plan.edits.append(FileChange(path, old, new))
        plan.steps.append(Step(agent.name, action(old, new), path, parts))


def _original(agent: Agent, entry: Entry, parts: Sequence[str], now: bytes | None) -> bytes | None:
    """The file without our entries. If no one else has edited it, that is its backup."""
    if now is None:
        return None
    if (
        entry.is_untouched(now)
        and entry.backup
        and (saved := backups.load(entry.backup)) is not None
    ):
        return saved
    text = files.decode(now, entry.path)
    text = registration.removed(agent, parts, text, entry.path)
    named_for_us = os.path.basename(entry.path).startswith("recall.") and b"recall" in now
    made_by_us = (entry.sha256 or named_for_us) and not entry.backup
    if made_by_us and registration.is_blank(agent, text) and not os.path.islink(entry.path):
        return None
    return files.encode(text, like=now)


def _link(plan: InstallPlan, entry: Entry, source: str) -> None:
    path, exists = entry.path, os.path.lexists(entry.path)
    linked = exists and os.path.realpath(path) == os.path.realpath(source)
    done = UNCHANGED if linked else UPDATE if exists else CREATE
    reason = ""
    if done == UPDATE and not skills.is_ours(path):
        reason = "something else has this name; move it away and install again"
    elif done != UNCHANGED and not _writable_folder(os.path.dirname(path)):
        reason = f"its folder cannot be written; link it to {source} by hand"
    else:
        plan.put.append(entry)
        plan.links.update({} if done == UNCHANGED else {path: source})
    plan.steps.append(Step(entry.owner, MANUAL if reason else done, path, (SKILL,), reason))


def _relink(path: str, source: str | None) -> None:
    try:
        if skills.is_ours(path):
            os.unlink(path)
        if source:
            files.make_folder(os.path.dirname(path))
            skills.link(source, path)
    except OSError as error:
        fix = "check its folder's rights"
        raise StorageError(f"cannot change the link {path}: {error.strerror}; {fix}") from error


def _writable(path: str) -> bool:
    """Whether a file, and the folder in which a write replaces or creates it, may be written."""
    real = os.path.realpath(path)
    return _writable_folder(os.path.dirname(real)) and (
        not os.path.exists(real) or files.is_writable(real)
    )


def _writable_folder(folder: str) -> bool:
    """Whether a folder takes new entries, or can be made. A file or dead link may be in the way."""
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    return os.path.isdir(folder) and files.is_writable(folder)
