"""How `harvest`, `normalize`, `promote` and `cycle` report."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from recall import credentials, paths
from recall.vault import layers
from recall.vault.claim import PRIVATE
from recall_cli import output
from recall_cli.views import claims_view

if TYPE_CHECKING:
    from recall_workflows.cycle.cycle_run import CycleEvent, Upkeep

_FOR_REVIEW = ("proposed", "held", "due")


def report(run: Upkeep, *, as_json: bool, idle: str) -> int:
    """Print each change on stdout and the rest on stderr. Returns the exit code."""
    top, account = claims_view.top_of(run.repo), layers.account_of(run.repo)
    for event in run.events:
        fields = _fields(event, top, account)
        if as_json:
            output.record({**fields, "dry_run": run.dry_run})
        else:
            output.say(_line(fields))
    for event in run.left:
        output.note(f"! not yet {_line(_fields(event, top, account))}")
    output.warn_of(dict.fromkeys(run.findings), top)
    for message in (*dict.fromkeys(run.warnings), *map(str, run.errors)):
        output.warn(credentials.masked(message))
    if run.left:
        output.warn("those change tracked files; run `recall cycle` on a terminal, or with --yes")
    elif not run.events and not run.errors:
        output.warn(idle)
    if run.dry_run and run.events:
        output.warn("that was a dry run: nothing was changed")
    elif any(event.action in _FOR_REVIEW for event in run.events):
        output.warn("go through them with `recall review`")
    return run.errors[0].exit_code if run.errors else 0


def _fields(event: CycleEvent, top: str | None, account: str) -> dict[str, object]:
    """An id quotes its claim, so one that is held or another account's is shown by its folder."""
    claim, path, detail = event.claim, event.path, event.detail
    name = claim and claim.id
    if claim and claim.layer == layers.HELD:
        name, path = None, os.path.dirname(path)
    elif claim and claim.layer == PRIVATE and layers.account_at(path) not in ("", account):
        name, path, detail = None, os.path.dirname(path), "another account's claim"
    return {
        "action": event.action,
        "id": name,
        "layer": claim and claim.layer,
        "scope": claim and claim.scope,
        "path": paths.shown(path, top),
        "detail": detail or None,
    }


def _line(fields: dict[str, object]) -> str:
    what = f"{fields['id']} ({fields['scope']})" if fields["id"] else fields["path"]
    return f"{fields['action']} {what}" + (f": {fields['detail']}" if fields["detail"] else "")
