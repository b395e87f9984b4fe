"""The cycle's commit, which gives the personal vault a history. No other repo is ever touched."""

import os
from collections import Counter

from recall import locations, machine
from recall.git import commits
from recall.git import repo as repos
from recall.sync import ignores
from recall.vault import lock, shipped
from recall_workflows.cycle.cycle_run import CycleEvent, Upkeep

COMMITTED = (
    "knowledge", "archive", "INDEX.md", "config.toml", "SCHEMA.md", "adapters", "bin",
    machine.FOLDER, shipped.MANIFEST, *ignores.FILES,
)  # fmt: skip
"""What belongs in the history. The inbox does not: others' files lie there unmasked."""


def commit(run: Upkeep) -> None:
    vault, scratch = run.vault, os.path.join(run.vault, lock.STATE_FOLDER)
    names = [name for name in COMMITTED if os.path.lexists(os.path.join(vault, name))]
    repo = repos.find(vault)
    shared = repo and (repo.top != vault or os.path.isdir(locations.project_vault(repo)))
    if shared or vault == os.path.realpath(os.path.expanduser("~")) or not (names or run.events):
        return
    if repo is None and names and not run.dry_run:
        commits.init(vault, scratch)
    elif repo and not run.dry_run:
        commits.recover(repo, scratch)
    # Naming only what changed leaves alone what the user has staged, or told git to ignore.
    known = names and (repo or not run.dry_run)
    changed = commits.changed(vault, names) if known else names
    foreseen = run.dry_run and any(e.path.startswith(vault) and e.claim for e in run.events)
    if not changed and not foreseen:
        return
    if not run.dry_run:
        counts = Counter(event.action for event in run.events)
        summary = ", ".join(f"{number} {action}" for action, number in counts.items())
        commits.commit(vault, changed, f"Consolidate the vault\n\n{summary}", scratch)
    run.events.append(CycleEvent("committed", vault))
