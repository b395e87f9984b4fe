"""How an import's plan and result are printed."""

from collections.abc import Iterator, Mapping

from recall import paths
from recall.adopt.matching import Contradiction, ImportedClaim
from recall.lint.claim_errors import settling_command
from recall.vault.claim import PROPOSED, Claim
from recall_cli import output
from recall_cli.views import claims_view
from recall_workflows.adopt.adopt import ImportPlan, ImportResult


def print_plan(plan: ImportPlan) -> None:
    """Each rule that is new or moves, under its file, and then what needs a person's eye."""
    rows: dict[str, list[tuple[int, ImportedClaim, str]]] = {}
    for entry in plan.outcome.entries:
        for number, place in enumerate(entry.candidate.places):
            if note := _note(plan, entry, number):
                rows.setdefault(place.name, []).append((place.line, entry, note))
    for name, listed in rows.items():
        scope = listed[0][1].claim.paths
        output.say(("bold", name), f" (applies to {', '.join(scope)})" if scope else "")
        headings: tuple[str, ...] = ()
        for line, entry, note in sorted(listed, key=lambda row: row[0]):
            if (here := headings_at(entry, name, line)) != headings and here:
                output.say(("dim", f"       {here[-1]}"))
            headings = here
            modality = entry.claim.modality or "fact"
            row = f"{line:>5}  {modality:<10}  {_opening(entry.claim.statement)}"
            output.say(row, ("dim", f"  [{note}]"), hang=19)
    for entry in _duplicates(plan):
        places = ", ".join(map(str, entry.candidate.places))
        output.say(("yellow", "duplicate"), f": {places} become one claim, {entry.claim.id}")
    for pair in plan.outcome.contradictions:
        output.say(("red", "contradiction"), f": {_side(pair.claim)} against {_side(pair.other)}")
        output.say(f"  {_advice(pair)}")
    if plan.copied_to:
        output.say(f"the block changes in {', '.join(map(paths.shown, plan.copied_to))}")
    for name, size in plan.budgets.items():
        config = paths.shown(plan.config_path, claims_view.top_of(plan.request.repo))
        output.say(f"budget.{name} becomes {size:,} in {config}, so that no rule is condensed")


def headings_at(entry: ImportedClaim, name: str, line: int) -> tuple[str, ...]:
    rules = (place.rule for place in entry.candidate.places if place[:2] == (name, line))
    return next((rule.headings for rule in rules if rule), ())


def _opening(statement: str) -> str:
    first, *rest = statement.split("\n")
    return f"{first} (and {output.counted(len(rest), 'more line')})" if rest else first


def summary(plan: ImportPlan, *, done: bool) -> str:
    actions = [entry.action for entry in plan.outcome.entries]
    new = sum(change.old is None for change in plan.outcome.changes)
    parts = [f"{'added' if done else 'would add'} {output.counted(new, 'claim')}"]
    notes = {"proposed": "waiting for `recall review`", "known": "known", "retired": "retired"}
    parts += [f"{actions.count(key)} {note}" for key, note in notes.items() if key in actions]
    if plan.request.move:
        moved = output.counted(sum(len(move.lines) for move in plan.moves), "rule")
        sources = output.counted(len(plan.moves), "file")
        parts.append(f"{'moved' if done else 'would move'} {moved} of {sources}")
    elif new and plan.inputs.sources:
        parts.append("your own text is unchanged, and each claim follows its line")
    return "; ".join(parts)


def print_done(done: ImportResult) -> None:
    for name, copy in done.backups.items():
        output.say(f"{name}: backed up to {paths.shown(copy)}")
    output.say(summary(done.plan, done=True))


def records(
    plan: ImportPlan, backups: Mapping[str, str], *, written: bool
) -> Iterator[dict[str, object]]:
    top = claims_view.top_of(plan.request.repo)
    for entry in plan.outcome.entries:
        places = entry.candidate.places
        yield {
            "kind": "claim",
            **claims_view.fields(entry.claim, top),
            "action": entry.action,
            "sources": [str(place) for place in places],
            "moved": [str(p) for p in places if _leaves(plan, p.name, p.line)],
            "written": written,
        }
    for entry in _duplicates(plan):
        yield {
            "kind": "duplicate",
            "id": entry.claim.id,
            "sources": list(map(str, entry.candidate.places)),
        }
    for claim, other in plan.outcome.contradictions:
        yield {
            "kind": "contradiction",
            "ids": [claim.id, other.id],
            "statements": [claim.statement, other.statement],
            "evidence": [claim.evidence or None, other.evidence or None],
        }
    for name, size in plan.budgets.items():
        yield {"kind": "budget", "name": name, "budget": size, "written": written}
    for move in plan.moves:
        name = move.source.name
        yield {
            "kind": "move",
            "path": name,
            "rules": len(move.lines),
            "backup": backups.get(name),
            "written": written,
        }


def _note(plan: ImportPlan, entry: ImportedClaim, number: int) -> str:
    """What happens at one of an entry's places; nothing if that is not worth a line."""
    place, claim = entry.candidate.places[number], entry.claim
    new = entry.old is None
    notes = [f"{'new' if not number else 'same as'} {claim.id}" if new else claim.id]
    if claim.status != "active":
        notes.append(claim.status)
    if plan.request.move and place.rule:
        notes.append("moves" if _leaves(plan, place.name, place.line) else "line stays")
    return ", ".join(notes) if new or plan.request.move else ""


def _leaves(plan: ImportPlan, name: str, line: int) -> bool:
    return any(move.source.name == name and line in move.lines for move in plan.moves)


def _duplicates(plan: ImportPlan) -> list[ImportedClaim]:
    return [e for e in plan.outcome.entries if len(e.candidate.places) > 1 and e.claim != e.old]


def _side(claim: Claim) -> str:
    return f'{claim.evidence or claim.id} "{claim.title}"'


def _advice(pair: Contradiction) -> str:
    claim, other = pair
    if claim.status == PROPOSED:
        return f"it waits for a person to run: recall review accept {claim.id}"
    if claim.scope != other.scope:
        return f"both are kept; the second is a {other.layer} claim"
    return f"both are kept; if the first is right, run: {settling_command(other, claim)}"
