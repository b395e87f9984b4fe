"""`recall status`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from recall import locations
from recall.git import repo
from recall_cli import output, progress
from recall_cli.options import as_json

if TYPE_CHECKING:
    from recall_workflows.status import Budget, Overview

_NEARLY_FULL = 0.9
_CONTRACT_VERSION = 1
"""Of the commands and output that we share with Repo Recall."""


@click.command(epilog="Example: recall status --all")
@click.option("--all", "every", is_flag=True, help="List every index of this account.")
@as_json
def command(every: bool, as_json: bool) -> None:
    """Show what the index holds, and how full the budgets are."""
    if every:
        _list_indexes(as_json)
    else:
        _describe_index(as_json)


def _describe_index(as_json: bool) -> None:
    from contextlib import closing

    from recall.index import db, status
    from recall.index.refresh import Index
    from recall_workflows import status as overview

    here = repo.require()
    with progress.Bar("indexing") as bar, closing(Index(here, bar.show)) as index:
        contents = status.contents(index)
    with progress.Clock("weighing the rules"):
        rules = overview.of(here)
    for message in (*index.warnings(), *rules.faults, *([index.summary] if index.summary else [])):
        output.warn(str(message))
    fields = {
        "config_dir": index.storage.root,
        "memory_config_dir": index.storage.account,
        "index": index.path,
        "schema": int(db.SCHEMA_VERSION),
        "version": _CONTRACT_VERSION,
        "fts5": True,
        "last_index": contents.last_index,
    }
    if as_json:
        kinds = {kind: {"files": n, "chunks": m} for kind, (n, m) in contents.kinds.items()}
        budgets = [budget._asdict() for budget in rules.budgets]
        pending = {"stale": rules.stale, "waiting": rules.waiting}
        output.record({**fields, "kinds": kinds, "budgets": budgets, **pending})
        return
    for key, value in fields.items():
        output.say(f"{key.replace('_', ' ')}: {'yes' if value is True else value or 'never'}")
    for kind, (files, chunks) in contents.kinds.items():
        output.say(("" if files else "dim", f"{kind}: {files} files, {chunks} chunks"))
    _print_rules(rules)


def _print_rules(rules: Overview) -> None:
    if rules.budgets:
        output.say()
    for budget in rules.budgets:
        _print_budget(budget)
    if any(budget.condensed or budget.used > budget.budget for budget in rules.budgets):
        output.say("to make room, forget a rule or raise [budget]; `recall config` names the file")
    if rules.stale:
        output.say(("yellow", "out of date"), f": {', '.join(rules.stale)}; run `recall compile`")
    if rules.waiting:
        output.say(("yellow", "waiting"), f": {rules.waiting:,} to settle; run `recall review`")


def _print_budget(each: Budget) -> None:
    share = each.used / max(each.budget, 1)
    style = "red" if share > 1 else "yellow" if each.condensed or share >= _NEARLY_FULL else "green"
    full, empty = output.gauge(each.used, each.budget)
    output.say(
        f"{each.layer + ' ' + each.name:15}",
        (style, full),
        ("dim", empty),
        f" {share:4.0%}  {each.used:,} of {each.budget:,} characters",
        f", {output.counted(each.rules, 'rule', ',')}",
        (style, f", {each.condensed:,} condensed" if each.condensed else ""),
    )


def _list_indexes(as_json: bool) -> None:
    from recall.index import status

    root = locations.storage_root(repo.find())
    indexes = status.stored(root)
    if as_json:
        for index in indexes:
            output.record(index._asdict())
        return
    output.say(f"config dir: {root}")
    for index in indexes:
        if index.state in ("locked", "corrupt"):
            output.say(f"{index.id}: {index.state}")
        else:
            last = index.last_index or "never"
            output.say(f"{index.id}: {index.top or '?'} ({index.state}, last index {last})")
    if not indexes:
        output.say("no indexes")
