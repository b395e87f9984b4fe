"""The only writer of claim files. Every write holds the vault's lock and passes the leak check.

`write` is for one command's change, and compiles too. `store` is for a caller that compiles later.
"""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from recall import files, paths
from recall.files import FileChange
from recall.finding import Finding
from recall.git.repo import Repo
from recall.index import claim_rows
from recall.related import Line
from recall.vault import (
    claim_store,
    claimfile,
    collisions,
    frontmatter,
    lock,
    reconcile,
    revision,
    standing,
    upkeep,
)
from recall.vault.catalog import Catalog
from recall.vault.claim import ACTIVE, GLOBAL, PROJECT, SUPERSEDED, Claim
from recall.vault.layers import Layer
from recall.vault.reconcile import Change, Decision
from recall.vault.revision import Loss
from recall_compiler.plan import Plan, Whereabouts
from recall_workflows import leaks
from recall_workflows.claims import condensing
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
    condensed: Sequence[Claim] = ()
    """Other rules that the blocks had to shorten, or now only count."""
    related: Sequence[Claim] = ()
    related_lines: Sequence[Line] = ()
    suggested: Mapping[str, Any] = {}
    """The fields of the guard that the wording suggests, if the claim has no guard."""
    displaced: Sequence[Claim] = ()
    """The packs' claims that stopped holding here."""
    returned: Sequence[Claim] = ()
    """The packs' claims that hold here again."""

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

    @property
    def losses(self) -> list[Loss]:
        """The guards, scopes and reasons that stopped holding with this write."""
        changes = self.decision.changes
        heir = next((new for _, new in changes if new.status == ACTIVE), None)
        heir = self.claim if self.claim.status == ACTIVE else heir
        heir = None if heir and heir.intent else heir
        gone = [
            old
            for old, new in changes
            if old and old.status == ACTIVE and new.status == SUPERSEDED and not old.intent
        ]
        losses = (revision.loss(claim, heir) for claim in (*gone, *self.displaced))
        # An edit of a pack's claim would only override it again.
        return [
            loss._replace(heir=None) if heir and heir.pack else loss
            for loss in losses
            if loss.fields
        ]

    @property
    def side_effects(self) -> list[str]:
        """What else agents lose by this write, with the commands that would keep it."""
        lines = [f'no longer holds here: {c.name}: "{c.title}"' for c in self.displaced]
        lines += [f'holds here again: {c.name}: "{c.title}"' for c in self.returned]
        for loss in self.losses:
            lines.append(f"dropped with {loss.claim.name}: {revision.as_flags(loss.fields)}")
            lines += [f"  to keep that: {loss.command}"] if loss.command else []
        if self.condensed:
            ids = ", ".join(claim.name for claim in self.condensed)
            lines.append(f"condensed to make room: {ids}; raise `budget` to keep them whole")
        return lines

    def settling(self, other: Claim) -> str:
        """The command that retires `other`, now that this claim says something else."""
        beside = self.claim.scope == (PROJECT if other.pack else other.scope)
        by = ["--why", "REASON"] if other.pack else []
        by = ["--by", self.claim.id] if beside and self.claim.status == ACTIVE else by
        return shlex.join(["recall", "forget", other.name, *by, *revision.layer_flags(other)])


def now() -> str:
    return claimfile.timestamp(datetime.now(UTC))


def write(
    repo: Repo | None, layer: Layer, decide: Decide, *, details: Mapping[str, str] | None = None
) -> Written:
    """Change claims in `layer`. If anything refuses, compiling included, nothing changes.

    `details` gives, by path, the markdown that goes below a new claim's statement.
    """
    return write_each(repo, layer, [decide], details=details)[0]


def write_each(
    repo: Repo | None,
    layer: Layer,
    steps: Sequence[Decide],
    *,
    details: Mapping[str, str] | None = None,
) -> list[Written]:
    """`write` for several decisions, all or none. Each sees the changes of those before it."""
    if not os.path.isdir(os.path.join(layer.vault, lock.STATE_FOLDER)):
        # A refusal must not leave even the lock's folder behind.
        _prepare(repo, layer, steps, details)
    with lock.locked(layer):
        results, writes, plan = _prepare(repo, layer, steps, details)
        claim_store.write(writes)
        if plan is None:
            return results
        told = project_files.apply(repo, plan) if repo and layer.top else user_files.apply(plan)
    where = Whereabouts(plan)
    for number, written in enumerate(results):
        if written.claim.status != SUPERSEDED:
            places = [(paths.shown(name), line) for name, line in where.places(written.claim.name)]
            results[number] = written._replace(
                places=places, counted=where.counted(written.claim.name)
            )
    own, last = {written.claim.path for written in results}, results.pop()
    condensed = [claim for claim in condensing.newly_condensed(plan) if claim.path not in own]
    warnings = list(dict.fromkeys([*told, *last.warnings]))
    return [*results, last._replace(warnings=warnings, condensed=condensed)]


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
    repo: Repo | None, layer: Layer, steps: Sequence[Decide], details: Mapping[str, str] | None
) -> tuple[list[Written], list[FileChange], Plan | None]:
    catalog, moment = claim_rows.load(repo), now()
    # Also retire any claim that a hand edit or a killed writer left half superseded.
    own = [claim for claim in catalog.claims if claim.scope == layer.scope]
    leftovers = upkeep.unfinished(own, moment)
    after = catalog._replace(claims=reconcile.applied(catalog.claims, leftovers))
    results: list[Written] = []
    by_path = {claim.path: claim for claim in after.claims}
    has_packs = any(claim.pack for claim in after.claims)
    holds = _held_of_packs(after.claims) if has_packs else {}
    for decide in steps:
        decision, held = decide(after, moment), holds
        by_path.update((new.path, new) for _, new in decision.changes)
        after = after._replace(claims=[*by_path.values()])
        changes = [*(() if results else leftovers), *decision.changes]
        holds = _held_of_packs(after.claims) if has_packs else {}
        displaced = [claim for claim in held if claim not in holds]
        returned = [claim for claim in holds if claim not in held and claim != decision.claim]
        results.append(Written(decision, changes, (), (), displaced=displaced, returned=returned))
    changes = reconcile.merged([change for written in results for change in written.changes])
    writes = claim_store.prepare(layer, changes, details)
    for number, written in enumerate(results):
        claim, original = written.claim, written.decision.original
        if original:
            writes = [_copied(original, claim) if w.path == claim.path else w for w in writes]
        located = claim_store.located(claim, writes)
        results[number] = written._replace(decision=written.decision._replace(claim=located))
    plan = None
    if repo and layer.top:
        plan = project_files.prepare(repo, after)
    elif layer.name == GLOBAL:
        plan = user_files.prepare(after)
    # A project's compile reports the broken claim files itself.
    broken = [] if repo and layer.top else catalog.broken
    results[-1] = results[-1]._replace(warnings=broken + leaks.before_write(writes, plan))
    return results, writes, plan


def _held_of_packs(claims: Sequence[Claim]) -> dict[Claim, None]:
    displaced = standing.displacing(claims)
    return {claim: None for claim in claims if claim.pack and claim not in displaced}


def _copied(original: Claim, copy: Claim) -> FileChange:
    """The copy's file, with the notes and the user's own fields that the original's has."""
    data = files.read(original.path) or b""
    created = claim_store.created(copy, claimfile.details(data, original.path))
    fields = frontmatter.parse(files.decode(data, original.path), original.path).fields
    own = {key: value for key, value in fields.items() if key not in claimfile.FIELDS and value}
    if not own:
        return created
    return created._replace(
        new=frontmatter.edit(files.decode(created.new), copy.path, own).encode()
    )
