"""How claims, and writes to them, are printed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from recall import paths
from recall.git.repo import Repo
from recall.vault.claim import ACTIVE, GUARD_FIELDS, PROPOSED, SUPERSEDED, Claim
from recall_cli import output

if TYPE_CHECKING:
    from recall.vault.selection import Listed
    from recall_workflows.claims.writing import Written

_LONGEST_LINE = 200


def top_of(repo: Repo | None) -> str | None:
    return repo.top if repo else None


def fields(claim: Claim, top: str | None) -> dict[str, object]:
    """A claim as `--json` gives it. A field that the claim lacks is null, or an empty list."""
    values = {key: None if value == "" else value for key, value in claim._asdict().items()}
    first = {key: values.pop(key) for key in ("id", "status", "layer")}
    first["pack"] = claim.pack or None
    values.pop("path")
    identity = "derived" if values.pop("derived") or not claim.identity else "stated"
    return {**first, "path": paths.shown(claim.path, top), **values, "identity": identity}


def listed_fields(row: Listed, top: str | None) -> dict[str, object]:
    return {
        **fields(row.claim, top),
        "overridden_by": row.overridden_by and row.overridden_by.id,
        "superseded_by": row.superseded_by and row.superseded_by.id,
    }


def label(claim: Claim) -> str:
    return f"({claim.place}, {claim.modality or 'not binding'})"


def standing_note(row: Listed) -> str:
    if row.overridden_by:
        return f"overridden by {row.overridden_by.name}"
    if row.superseded_by and row.superseded_by.is_opt_out and row.claim.pack:
        return f"opted out: {row.superseded_by.why}"
    if row.claim.status == SUPERSEDED and row.superseded_by:
        return f"superseded by {row.superseded_by.id}"
    return row.claim.status if row.claim.status in (PROPOSED, SUPERSEDED) else ""


def verb_of(written: Written, done: str) -> str:
    """`done`, unless the write changed nothing or only made a proposal."""
    if not written.changed:
        return "unchanged"
    if done == "superseded" and written.claim.status == ACTIVE:
        return "recorded"  # To forget a pack's claim is to record something in the project.
    return "proposed" if written.claim.status == PROPOSED else done


def written_fields(verb: str, written: Written, top: str | None) -> dict[str, object]:
    dropped = [
        {"id": loss.claim.id, **loss.fields, "command": loss.command or None}
        for loss in written.losses
    ]
    return {
        **fields(written.claim, top),
        "action": verb,
        "superseded": [other.id for other in written.retired],
        "displaced": [other.name for other in written.displaced],
        "conflicts": [other.id for other in written.decision.conflicts],
        "targets": [f"{name}:{line}" for name, line in written.places],
        "dropped": dropped,
        "condensed": [other.id for other in written.condensed],
    }


def related_fields(written: Written, top: str | None) -> dict[str, object]:
    lines = (line._replace(path=paths.shown(line.path, top)) for line in written.related_lines)
    return {
        "suggested_guard": dict(written.suggested) or None,
        "related": [other.id for other in written.related],
        "related_lines": [line._asdict() for line in lines],
        "related_claims": [
            {"id": other.id, "statement": other.statement, "command": written.settling(other)}
            for other in written.related
        ],
    }


def print_written(
    verb: str, written: Written, top: str | None, *, as_json: bool, related: bool = False
) -> None:
    """The one line that says what happened, then every supersession and what is left to do."""
    claim = written.claim
    if as_json:
        more = related_fields(written, top) if related else {}
        output.record(written_fields(verb, written, top) | more)
    else:
        places = ", ".join(f"{name}:{line}" for name, line in written.places)
        style = "yellow" if claim.status == PROPOSED else "green" if written.changed else ""
        landed = f" -> {places}" if places else ""
        output.say((style, verb), " ", ("bold", claim.id), f" {label(claim)}{landed}")
        for other in written.retired:
            output.say(f'superseded {other.id}: "{other.title}"')
        for line in written.side_effects:
            output.say(line)
    for message in _left_to_do(written):
        output.note(f"! {message}")
    output.warn_of(written.warnings, top)


def print_related(written: Written, top: str | None, *, commands: bool) -> None:
    # `_left_to_do` has given the command for these.
    told = [c for c in written.decision.doubts if c.scope == written.claim.scope or c.pack]
    for number, other in enumerate(written.related, 1):
        output.say(f"related: {number}. ", ("bold", other.name), f' "{other.title}"')
        if commands and other not in told:
            output.say(("dim", f"  if this replaces it: {written.settling(other)}"))
    for path, line, text in written.related_lines:
        output.say(f'related line: {paths.shown(path, top)}:{line} "{text[:_LONGEST_LINE]}"')


def print_guard(written: Written) -> None:
    """The claim's guard, or else the one that its wording suggests."""
    claim = written.claim
    if claim.guarded and written.changed:
        output.say(f"guard: {guard_of(claim, with_paths=True)}")
    elif written.suggested:
        flags = guard_of(claim._replace(**written.suggested), with_paths=True)
        output.say(f"suggested guard: {flags}")
        output.say(("dim", f"  to attach it: {_attaching(claim)}"))


def _attaching(claim: Claim) -> str:
    import shlex

    from recall.vault import revision

    return shlex.join(["recall", "edit", claim.id, *revision.layer_flags(claim), "--guard"])


def guard_of(claim: Claim, *, with_paths: bool = False) -> str:
    """A claim's guard, as the flags that would give it."""
    from recall import credentials
    from recall.vault import revision

    names = (*GUARD_FIELDS, "paths") if with_paths else GUARD_FIELDS
    return credentials.masked(revision.as_flags(revision.values(claim, names)))


def _left_to_do(written: Written) -> list[str]:
    from recall.lint.claim_errors import settling_command

    claim = written.claim
    messages = [
        f'a person said otherwise in {other.name}: "{other.title}"'
        for other in written.decision.held_for
    ]
    if claim.status == PROPOSED:
        messages.append(f"it waits for a person to run: recall review accept {claim.id}")
    for other in written.decision.doubts:
        if other.scope == claim.scope:
            messages.append(
                f'probably conflicts with {other.id}: "{other.title}";'
                f" to replace that: {settling_command(other, claim)}"
            )
        elif other.pack:
            messages.append(
                f'probably conflicts with {other.name}: "{other.title}";'
                f" to override that: {written.settling(other)}"
            )
        else:
            messages.append(f'differs from your {other.layer} claim {other.id}: "{other.title}"')
    for old, new in written.decision.changes:
        if old and claim.id in old.supersedes and claim.id not in new.supersedes:
            messages.append(
                f'{new.id} had replaced it, and still holds: "{new.title}";'
                f" to retire that: {written.settling(new)}"
            )
    return messages
