"""Compiling the project's rules into its instruction files."""

from __future__ import annotations

import os
from contextlib import nullcontext
from functools import partial

from recall import build_id, files, paths
from recall.errors import BadFile, Refused, StorageError
from recall.finding import Finding
from recall.git.repo import Repo
from recall.git.tracked import Tracking
from recall.index import claim_rows
from recall.vault.catalog import Catalog
from recall.vault.layers import project_layer
from recall_adapters import readers
from recall_compiler import advice, origins, outputs, sharing, targets
from recall_compiler import plan as planner
from recall_compiler.plan import Plan, Target
from recall_compiler.tree import WorkTree
from recall_workflows import leaks
from recall_workflows.compile import typed_text

build_id.note_loaded()

_MISREAD = ("unknown-field", "bad-date", "joined-paths", "pasted-text", "nul")
"""Warnings on a claim that may not be compiled as its author meant."""
_ADVICE = (advice.HIDES_AGENTS, outputs.SAID_TWICE, sharing.UNTRACKED, "unknown-setting", *_MISREAD)


def preview(repo: Repo, catalog: Catalog | None = None) -> Plan:
    """Plan a compile of `catalog`, by default the claims on disk. Raises if it is refused."""
    build_id.require_current()
    layer = project_layer(repo)
    if catalog is None:
        catalog = claim_rows.load(repo, [layer])
    tree, recollect = WorkTree(repo.top), partial(origins.recollect, layer)
    plan = planner.make(tree, Tracking(repo), readers.every(), catalog, recollect)
    for refusal in plan.refusals[:1]:
        raise BadFile(paths.shown(refusal.path, repo.top), refusal.line, refusal.message)
    misread = [finding for finding in catalog.findings if finding.code in _MISREAD]
    read = planner.broken_files(catalog, repo.top) + misread + targets.findings(tree)
    return plan._replace(findings=read + plan.findings)


def prepare(repo: Repo, catalog: Catalog | None = None) -> Plan:
    """A plan to apply. Whatever would stop it is raised now, while nothing has changed."""
    plan = preview(repo, catalog)
    for target in plan.changes:
        _require_writable(repo, target)
    return plan


def apply(repo: Repo, plan: Plan) -> list[Finding]:
    """Carry out a plan under the vault's lock, and return what the user should hear of.

    That leaves out what is only advice on the user's own layout, which `compile` and `check` give.
    """
    build_id.require_current()
    layer = project_layer(repo)
    saved = [typed_text.save(layer, target) for target in plan.changes if target.typed]
    with origins.recording(layer, plan.origins) if plan.changes else nullcontext():
        for target in plan.changes:
            path = os.path.join(repo.top, target.name)
            if not paths.stays_in_tree(path, repo.top):
                raise Refused(
                    f"{target.name} leads out of the repo through a link; use a plain file"
                )
            if target.new is not None:
                files.replace(path, target.old, target.new)
            elif target.old is not None:
                files.remove(path, target.old)
                _remove_empty_folders(repo, target.name)
    return saved + [finding for finding in plan.findings if finding.code not in _ADVICE]


def run(repo: Repo) -> tuple[Plan, list[Finding]]:
    """Compile, and return the plan and its warnings. With nothing to change, no lock is taken."""
    plan = prepare(repo)
    unchecked = leaks.before_compile(repo, plan)
    if not plan.changes:
        return plan, plan.findings + unchecked
    from recall.vault import lock

    with lock.locked(project_layer(repo)):
        plan = prepare(repo)  # Another writer may have been at work until now.
        return plan, list(dict.fromkeys(apply(repo, plan) + plan.findings + unchecked))


def _require_writable(repo: Repo, target: Target) -> None:
    path = os.path.join(repo.top, target.name)
    folder = os.path.dirname(path)
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    for place in (folder,) if target.old is None else (path, folder):
        if not os.access(place, os.W_OK) or not os.stat(place).st_mode & 0o222:
            raise StorageError(f"{place} is read-only; make it writable and run the command again")


def _remove_empty_folders(repo: Repo, name: str) -> None:
    """Only an agent's own, such as `.cursor/rules`: an empty `web/` may be where someone works."""
    while name.startswith(".") and (name := name.rpartition("/")[0]):
        try:
            os.rmdir(os.path.join(repo.top, name))
        except OSError:
            return
