"""`cycle`: the upkeep of the vaults, as a list of steps. A second run changes nothing."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recall import machine, paths
from recall.git.repo import Repo
from recall.lint.claim_errors import settling_command
from recall.vault import layers, lock, reconcile, upkeep
from recall.vault.claim import PROPOSED, SUPERSEDED, Claim
from recall.vault.layers import Layer
from recall.vault.reconcile import Change
from recall_workflows.compile import project_files, user_files
from recall_workflows.cycle import cycle_commit, cycle_decay, cycle_pages, cycle_sync, normalize
from recall_workflows.cycle.cycle_run import CycleEvent, Progress, Upkeep
from recall_workflows.keep_going import surviving

_PASSES = (
    ("superseded", upkeep.unfinished),
    ("superseded", upkeep.settle),
    ("merged", upkeep.merge_duplicates),
    ("expired", upkeep.expired),
)


class CycleStep(NamedTuple):
    """A `local` step runs on every machine. The others run only on the one that keeps the vault.

    A step is under the personal vault's lock unless it is `slow`. Those come first.
    """

    name: str
    do: Callable[[Upkeep], None]
    local: bool = False
    slow: bool = False


def _normalize(run: Upkeep) -> None:
    """An empty capture may be one whose text a sync has yet to bring, so it stays."""
    waiting = normalize.waiting(run)
    empty = (paths.shown(filed.path) for filed in waiting if not filed.data)
    run.warnings += (f"{path}: it is empty; let the sync finish, or delete it" for path in empty)
    normalize.admit(run, normalize.read(run, [filed for filed in waiting if filed.data]))


def _consolidate(run: Upkeep) -> None:
    for layer in run.own_layers():
        with surviving(run.errors):
            while _one_pass(run, layer):
                pass  # Merging can end a tie, and so let reconciling go further.
        for first, second, *_ in upkeep.contested(run.claims(layer)):
            run.warnings.append(
                f"{first.id} and {second.id} hold one identity in {layer.scope};"
                f" keep one: {settling_command(second, first)}"
            )


def _one_pass(run: Upkeep, layer: Layer) -> bool:
    changed = False
    for action, decide in _PASSES:
        changes = decide(run.claims(layer), run.now)
        run.change(layer, changes, _retirements(action, changes, run.claims(layer)))
        changed = changed or bool(changes)
    return changed


def _retirements(
    action: str, changes: Sequence[Change], claims: Sequence[Claim]
) -> list[CycleEvent]:
    if not changes:
        return []
    after = reconcile.applied(claims, changes)
    standing = (claim for claim in after if claim.status not in (PROPOSED, SUPERSEDED))
    successors = {name: claim.id for claim in standing for name in claim.supersedes}
    events = []
    for _, claim in changes:
        if claim.status == PROPOSED:
            detail = f"a person said otherwise in {', '.join(claim.supersedes)}"
            events.append(CycleEvent("proposed", claim.path, detail, claim))
        elif claim.status == SUPERSEDED:
            detail = f"replaced by {successors[claim.id]}" if claim.id in successors else ""
            events.append(CycleEvent(action, claim.path, detail, claim))
    return events


def _compile_user_level(run: Upkeep) -> None:
    if not os.path.isdir(run.vault):
        return
    layer = layers.global_layer()
    plan = user_files.prepare(run.catalog(layer))
    if plan.changes and run.may_write(layer):
        plan, findings = user_files.run()
        run.findings += findings
    run.report(layer, [CycleEvent("compiled", target.name) for target in plan.changes])


def _compile_project(run: Upkeep) -> None:
    if not run.repo or not run.project:
        return
    plan = project_files.preview(run.repo, run.with_packs(run.catalog(run.project)))
    if plan.changes and run.may_write(run.project):
        plan, findings = project_files.run(run.repo)
        run.findings += findings
    changed = [os.path.join(run.repo.top, target.name) for target in plan.changes]
    run.report(run.project, [CycleEvent("compiled", path) for path in changed])


def _normalize_typed(run: Upkeep) -> None:
    """Compiling saves what was typed in a block, which the next run must not find waiting."""
    if any(finding.code == "typed-text" for finding in run.findings):
        run.findings = [finding for finding in run.findings if finding.code != "typed-text"]
        normalize.admit(run, normalize.read(run, normalize.waiting(run), by_rule=True))


STEPS = [
    CycleStep("normalize", _normalize, slow=True),
    CycleStep("conflict copies", cycle_sync.resolve_copies, local=True),
    CycleStep("consolidate", _consolidate, local=True),
    CycleStep("fade", cycle_decay.lower_ranks, local=True),
    CycleStep("review", cycle_decay.put_up_for_review, local=True),
    CycleStep("compile user-level", _compile_user_level, local=True),
    CycleStep("compile project", _compile_project, local=True),
    CycleStep("pages", cycle_pages.rebuild),
    CycleStep("normalize typed text", _normalize_typed),
    CycleStep("commit", cycle_commit.commit),
]


def cycle(
    repo: Repo | None,
    *,
    dry_run: bool = False,
    attended: bool = False,
    here: bool = False,
    steps: Sequence[CycleStep] = STEPS,
    progress: Progress | None = None,
) -> Upkeep:
    """Only an `attended` cycle changes the project's claims and instruction files.

    Only the machine that `roles.cycle` names changes the personal vault, unless `here` is set.
    """
    run = Upkeep(repo, dry_run=dry_run, attended=attended, progress=progress)
    run.keeps_vault = here or machine.runs_cycle()
    if not run.keeps_vault:
        steps = [step for step in steps if step.local]
        run.warnings.append(
            f"{machine.cycle_runner()} runs the cycle on the personal vault,"
            f" and this is {machine.name()}; the vault was left alone"
        )
    _run_steps(run, [step for step in steps if step.slow])
    with run.locked():
        run.reload()
        if not dry_run:  # Release 0.1.0 kept a copy of the claims here.
            for cache in Path(run.vault, lock.STATE_FOLDER).glob("upkeep.db*"):
                with suppress(OSError):
                    cache.unlink()
        _run_steps(run, [step for step in steps if not step.slow])
    return run


def _run_steps(run: Upkeep, steps: Sequence[CycleStep]) -> None:
    for step in steps:
        with surviving(run.errors):
            step.do(run)
