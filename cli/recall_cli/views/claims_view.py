"""How claims, and writes to them, are printed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from recall import paths
from recall.git.repo import Repo
from recall.vault.claim import PROPOSED, SUPERSEDED, Claim
from recall_cli import output

if TYPE_CHECKING:
    from recall.vault.selection import Listed
    from recall_workflows.claims.writing import Written


def top_of(repo: Repo | None) -> str | None:
    return repo.top if repo else None


def fields(claim: Claim, top: str | None) -> dict[str, object]:
    """A claim as `--json` gives it. A field that the claim lacks is null, or an empty list."""
    values = {key: None if value == "" else value for key, value in claim._asdict().items()}
    first = {key: values.pop(key) for key in ("id", "status", "layer")}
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
    return f"({claim.layer}, {claim.modality or 'not binding'})"


def standing_note(row: Listed) -> str:
    if row.overridden_by:
        return f"overridden by {row.overridden_by.id}"
    if row.claim.status == SUPERSEDED and row.superseded_by:
        return f"superseded by {row.superseded_by.id}"
    return row.claim.status if row.claim.status in (PROPOSED, SUPERSEDED) else ""


def print_written(verb: str, written: Written, top: str | None, *, as_json: bool) -> None:
    """The one line that says what happened, then every supersession and what is left to do."""
    claim = written.claim
    places = [f"{name}:{line}" for name, line in written.places]
    if as_json:
        output.record(
            {
                **fields(claim, top),
                "action": verb,
                "superseded": [other.id for other in written.retired],
                "conflicts": [other.id for other in written.decision.conflicts],
                "targets": places,
            }
        )
    else:
        landed = f" -> {', '.join(places)}" if places else ""
        style = "yellow" if claim.status == PROPOSED else "green" if written.changed else ""
        output.say((style, verb), " ", ("bold", claim.id), f" {label(claim)}{landed}")
        for other in written.retired:
            output.say(f'superseded {other.id}: "{other.title}"')
    for message in _left_to_do(written):
        output.note(f"! {message}")
    output.warn_of(written.warnings, top)


def _left_to_do(written: Written) -> list[str]:
    from recall.lint.claim_errors import settling_command

    claim = written.claim
    messages = [
        f'a person said otherwise in {other.id}: "{other.title}"'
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
        else:
            messages.append(f'differs from your {other.layer} claim {other.id}: "{other.title}"')
    return messages
