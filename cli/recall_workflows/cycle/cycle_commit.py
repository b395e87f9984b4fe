"""The cycle's commit, which gives the personal vault a history. No other repo is ever touched."""

from __future__ import annotations

import os
from collections import Counter

from recall import locations, machine
from recall.git import repo as repos
from recall.git import run as git
from recall.sync import ignores
from recall.vault import shipped
from recall_workflows.cycle import cycle_git
from recall_workflows.cycle.cycle_run import Event, Run

COMMITTED = (
    "knowledge", "archive", "INDEX.md", "config.toml", "SCHEMA.md", "adapters", "bin",
    machine.FOLDER, shipped.MANIFEST, *ignores.FILES,
)  # fmt: skip
"""What belongs in the history. The inbox does not: others' files lie there unmasked."""

_FALLBACK_IDENTITY = {"user.name": "recall", "user.email": "recall@localhost"}
# By default git does not sync loose objects, and a power cut leaves them empty.
_DURABLY = ("-c", "core.fsync=all")


def commit(run: Run) -> None:
    vault = run.vault
    names = [name for name in COMMITTED if os.path.lexists(os.path.join(vault, name))]
    repo = repos.find(vault)
    shared = repo and (repo.top != vault or os.path.isdir(locations.project_vault(repo)))
    if shared or vault == os.path.realpath(os.path.expanduser("~")) or not (names or run.events):
        return
    if repo is None and names and not run.dry_run:
        cycle_git.init(vault)
    elif repo and not run.dry_run:
        cycle_git.recover(repo)
    # Naming only what changed leaves alone what the user has staged, or told git to ignore.
    listing = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--")
    known = names and (repo or not run.dry_run)
    changed = git.names(git.git(vault, *listing, *names)) if known else names
    foreseen = run.dry_run and any(e.path.startswith(vault) and e.claim for e in run.events)
    if not changed and not foreseen:
        return
    if not run.dry_run:
        with cycle_git.committing(vault):
            _commit(vault, [name for name in names if _any_under(name, changed)], _message(run))
    run.events.append(Event("committed", vault))


def _any_under(name: str, changed: list[str]) -> bool:
    return any(entry[3:].partition("/")[0] == name for entry in changed)


def _message(run: Run) -> str:
    counts = Counter(event.action for event in run.events)
    summary = ", ".join(f"{number} {action}" for action, number in counts.items())
    return f"Consolidate the vault\n\n{summary}"


def _commit(vault: str, names: list[str], message: str) -> None:
    git.git(vault, *_DURABLY, "add", "-A", "--", *names)
    identity = [
        word
        for key, value in _FALLBACK_IDENTITY.items()
        if not git.git(vault, "config", key, allow=(0, 1)).strip()
        for word in ("-c", f"{key}={value}")
    ]
    # Signing may ask for a passphrase, and no one is there to give it.
    command = ("commit", "-q", "--no-gpg-sign", "-m", message, "--", *names)
    git.git(vault, *_DURABLY, *identity, *command)
