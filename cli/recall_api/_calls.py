"""The API's functions. They never print, prompt or exit."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal

from recall import paths as places
from recall import search as engine
from recall.finding import Finding
from recall.git import repo as repos
from recall.vault.draft import NO_MODALITY, Draft
from recall_api._results import Compiled, Hit, Remembered
from recall_workflows import compile_all, recovery
from recall_workflows.claims import remember as recording

_Folder = str | os.PathLike[str]


def search(
    query: str,
    *,
    repo: _Folder = ".",
    limit: int = 8,
    kinds: Sequence[str] = (),
    all_terms: bool = False,
    sections: bool = False,
    history: bool = False,
) -> list[Hit]:
    """Search the prose and claims of the work tree that holds `repo`, as they are now."""
    found = engine.search(
        repos.require(os.fspath(repo)),
        query,
        limit=limit,
        kinds=_several(kinds),
        all_terms=all_terms,
        sections=sections,
        history=history,
    )
    return [Hit(**{name: getattr(hit, name) for name in Hit.__annotations__}) for hit in found.hits]


def remember(
    text: str,
    *,
    repo: _Folder = ".",
    layer: Literal["project", "private", "global"] = "project",
    modality: Literal["must", "must_not", "should", "should_not", "fact"] | None = None,
    why: str = "",
    title: str = "",
    type: str = "",
    priority: str = "",
    subject: str = "",
    relation: str = "",
    supersedes: Sequence[str] = (),
    paths: Sequence[str] = (),
    deny_commands: Sequence[str] = (),
    deny_paths: Sequence[str] = (),
    deny_text: Sequence[str] = (),
    source: str = "",
) -> Remembered:
    """Record a claim and compile it. The arguments are the flags of `recall remember`."""
    draft = Draft(
        text,
        why=why,
        title=title,
        type=type,
        modality=NO_MODALITY if modality == "fact" else modality or "",
        priority=priority,
        subject=subject,
        relation=relation,
        supersedes=_several(supersedes),
        paths=_several(paths),
        deny_commands=_several(deny_commands),
        deny_paths=_several(deny_paths),
        deny_text=_several(deny_text),
    )
    tree = repos.find(os.fspath(repo))
    undone = recovery.undo_killed_change(tree)
    written = recording.remember(tree, draft, layer_name=layer, source=source)
    claim, top = written.claim, tree.top if tree else None
    return Remembered(
        id=claim.id,
        status=claim.status,
        layer=claim.layer,
        path=places.shown(claim.path, top),
        statement=claim.statement,
        changed=written.changed,
        superseded=tuple(other.id for other in written.retired),
        conflicts=tuple(other.id for other in written.decision.conflicts),
        warnings=(*undone, *_lines([*written.remarks, *written.warnings], top)),
    )


def compile(*, repo: _Folder = ".", dry_run: bool = False) -> Compiled:
    """Write the project's instruction files and, unless it is a dry run, the user-level files."""
    tree = repos.require(os.fspath(repo))
    undone = recovery.undo_killed_change(tree)
    plan, warnings = compile_all.preview(tree) if dry_run else compile_all.run(tree)
    changed = tuple(places.shown(target.name) for target in plan.changes)
    return Compiled(changed=changed, warnings=(*undone, *_lines(warnings, tree.top)))


def _several(values: Sequence[str]) -> tuple[str, ...]:
    """A string is a sequence too, and its caller never means its letters."""
    return (values,) if isinstance(values, str) else tuple(values)


def _lines(findings: Iterable[Finding], top: str | None) -> tuple[str, ...]:
    return tuple(f"{places.shown(f.path, top)}:{f.line}: {f.message}" for f in findings)
