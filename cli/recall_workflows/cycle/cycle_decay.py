"""Decay: an agent's claim that nothing uses ranks lower in search, and then goes to review."""

from collections.abc import Iterator

from recall import ledger, locations, paths
from recall.index import decay_ranks
from recall.ledger import Used
from recall.vault import decay, standing
from recall.vault.claim import Claim
from recall.vault.layers import Layer
from recall.vault.reconcile import Change
from recall_workflows.cycle.cycle_run import CycleEvent, Upkeep
from recall_workflows.keep_going import surviving


def lower_ranks(run: Upkeep) -> None:
    """Fold the usage log into the ledger, and note for search how far each claim has faded."""
    last_uses, before = _fold(run), decay_ranks.load()
    seen = [run.vault, *([run.project.folder] if run.project else [])]
    after = {p: n for p, n in before.items() if not any(paths.inside(p, f) for f in seen)}
    events = []
    for layer in run.layers():
        for claim, steps in _faded(run, layer, last_uses):
            if steps:
                after[claim.path] = steps
            if steps != (was := before.get(claim.path, 0)):
                action = "faded" if steps > was else "revived"
                detail = f"search score x{decay.factor(steps):.2g}"
                events.append(CycleEvent(action, claim.path, detail, claim))
    if after != before and not run.dry_run:
        decay_ranks.save(after)
    run.events += events


def put_up_for_review(run: Upkeep) -> None:
    """A claim that has faded all the way still holds, until a person says otherwise."""
    last_uses, today = _last_uses(ledger.last_uses(), _logged()), run.now[:10]
    for layer in run.own_layers():
        spent = [
            Change(claim, claim._replace(review_after=today))
            for claim, steps in _faded(run, layer, last_uses)
            if steps == decay.LAST_STEP and not claim.review_after
        ]
        with surviving(run.errors):
            run.change(
                layer, spent, [CycleEvent("due", c.path, "long unused", c) for _, c in spent]
            )


def _faded(run: Upkeep, layer: Layer, last_uses: dict[Used, str]) -> Iterator[tuple[Claim, int]]:
    repo = locations.repo_id(layer.top) if layer.top else ""
    for claim in standing.live(run.claims(layer)):
        yield claim, decay.steps(claim, last_uses.get((repo, claim.scope, claim.id), ""), run.now)


def _fold(run: Upkeep) -> dict[Used, str]:
    """Hooks may still add to this second, so it is left for the next cycle to count."""
    counted, logged = ledger.last_uses(), _logged()
    latest = max(counted.values(), default="")
    if (new := [use for use in logged if latest < use[0] < run.now]) and not run.dry_run:
        ledger.record_uses(new)
    return _last_uses(counted, logged)


def _last_uses(counted: dict[Used, str], logged: list[tuple[str, Used]]) -> dict[Used, str]:
    last = dict(counted)
    for time, used in logged:
        last[used] = max(time, last.get(used, ""))
    return last


def _logged() -> list[tuple[str, Used]]:
    return [(time, used) for time, _, used in ledger.logged()]
