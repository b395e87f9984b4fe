"""The only writer of claim files. Every write holds the vault's lock and passes the leak check.

`write` is for one command's change, and compiles too. `store` is for a caller that compiles later.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from recall import paths
from recall.files import FileChange
from recall.finding import Finding
from recall.git.repo import Repo
from recall.index import claim_rows
from recall.vault import claim_store, claimfile, collisions, lock, reconcile
from recall.vault.catalog import Catalog
from recall.vault.claim import GLOBAL, SUPERSEDED, Claim
from recall.vault.layers import Layer
from recall.vault.reconcile import Change, Decision
from recall_compiler.plan import Plan
from recall_workflows import leaks
from recall_workflows.compile import project_files, user_files

Decide = Callable[[Catalog, str], Decision]
"""From the claims as they are and the time, what to change. It may be called more than once."""


class Written(NamedTuple):
    """A decision, carried out. `places` are the instruction files and lines that hold the claim."""

    decision: Decision
    changes: Sequence[Change]
    places: Sequence[tuple[str, int]]
    warnings: Sequence[Finding]
    counted: bool = False
    remarks: Sequence[Finding] = ()
    """From `remember`: what may keep agents from following the claim."""

    @property
    def claim(self) -> Claim:
        return self.decision.claim

    @property
    def changed(self) -> bool:
        return bool(self.decision.changes)

    @property
    def retired(self) -> list[Claim]:
        """Every other claim that this write superseded."""
        return [
            new
            for _, new in self.changes
            if new.status == SUPERSEDED and new.path != self.claim.path
        ]


def now() -> str:
    return claimfile.timestamp(datetime.now(UTC))


def write(
    repo: Repo | None, layer: Layer, decide: Decide, *, details: Mapping[str, str] | None = None
) -> Written:
    """Change claims in `layer`. If anything refuses, compiling included, nothing changes.

    `details` gives, by path, the markdown that goes below a new claim's statement.
    """
    if not os.path.isdir(os.path.join(layer.vault, lock.STATE_FOLDER)):
        # A refusal must not leave even the lock's folder behind.
        _prepare(repo, layer, decide, details)
    with lock.locked(layer):
        written, writes, plan = _prepare(repo, layer, decide, details)
        claim_store.write(writes)
        if plan is None:
            return written
        told = project_files.apply(repo, plan) if repo and layer.top else user_files.apply(plan)
    return written._replace(
        places=[(paths.shown(name), line) for name, line in plan.places(written.claim.id)],
        warnings=list(dict.fromkeys([*told, *written.warnings])),
        counted=plan.counted(written.claim.id),
    )


def store(layer: Layer, writes: Sequence[FileChange], plan: Plan | None = None) -> list[Finding]:
    """Write claim files without compiling. `plan` is the compile that will follow, if known.

    Returns the warning, if the leak check had to be skipped.
    """
    with lock.locked(layer):
        # The check opens the secret store, and looks only at new files and at the plan.
        adds = plan or any(change.old is None for change in writes)
        unchecked = leaks.before_write(writes, plan) if adds else []
        claim_store.write(writes)
    return unchecked


def repair_collision(layer: Layer, catalog: Catalog, collision: collisions.Collision) -> Claim:
    """Give two claims with one id an id each, and return the newer."""
    claim, writes = collisions.repair(layer, catalog, collision)
    store(layer, writes)
    return claim


def _prepare(
    repo: Repo | None, layer: Layer, decide: Decide, details: Mapping[str, str] | None
) -> tuple[Written, list[FileChange], Plan | None]:
    catalog, moment = claim_rows.load(repo), now()
    # Also retire any claim that a hand edit or a killed writer left half superseded.
    own = [claim for claim in catalog.claims if claim.scope == layer.scope]
    leftovers = reconcile.unfinished(own, moment)
    catalog = catalog._replace(claims=reconcile.applied(catalog.claims, leftovers))
    decision = decide(catalog, moment)
    changes = [*leftovers, *decision.changes]
    writes = claim_store.prepare(layer, changes, details)
    decision = decision._replace(claim=claim_store.located(decision.claim, writes))
    plan = None
    after = catalog._replace(claims=reconcile.applied(catalog.claims, decision.changes))
    if repo and layer.top:
        plan = project_files.prepare(repo, after)
    elif layer.name == GLOBAL:
        plan = user_files.prepare(after)
    # A project's compile reports the broken claim files itself.
    broken = [] if repo and layer.top else catalog.broken
    return Written(decision, changes, (), broken + leaks.before_write(writes, plan)), writes, plan
