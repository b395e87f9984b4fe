"""`upgrade`: update what an earlier release set up.

Every part compares what is there with what should be, so a run that was killed is finished by
the next.
"""

import os
from contextlib import ExitStack
from typing import NamedTuple

from recall import backups, locations, machine, manifest, paths
from recall.errors import RecallError, StorageError
from recall.git.repo import Repo
from recall.sync import ignores
from recall.vault import layers, lock, shipped
from recall.vault.shipped import ShippedFile
from recall_adapters import vault_files
from recall_workflows.install import schedule, upgrade_agents
from recall_workflows.install.report import CREATE, MANUAL, Step, action
from recall_workflows.keep_going import surviving

VAULT = "vault"

_KEPT = {
    shipped.EDITED: "you edited it; --force backs it up and replaces it",
    shipped.UNRECORDED: "recall did not write it; --force backs it up and replaces it",
    shipped.RETIRED_EDITED: "it is retired, but you edited it; --force backs it up and removes it",
    shipped.LINKED: "it is a folder, or is reached by a link; move that away to get recall's",
}


class UpgradeReport(NamedTuple):
    steps: list[Step]
    warnings: list[str]
    errors: list[RecallError]


def upgrade(repo: Repo | None, *, dry_run: bool = False, force: bool = False) -> UpgradeReport:
    report, vault = UpgradeReport([], [], []), locations.personal_vault()
    present = os.path.isdir(vault)
    if not present and (os.environ.get("RECALL_HOME") or os.path.isfile(locations.vault_pointer())):
        raise StorageError(f"{vault} is missing; mount it, or create it with `recall init`")
    with ExitStack() as locks:
        if not dry_run and (os.path.exists(manifest.path()) or schedule.is_installed()):
            locks.enter_context(manifest.locked())
        if not dry_run and present:
            locks.enter_context(lock.locked(layers.global_layer()))
        if present:
            with surviving(report.errors):
                _refresh_vault(report, vault, dry_run, force)
        else:
            report.warnings.append("there is no personal vault yet; `recall init` makes one")
        foreseen = {step.path: step.action for step in report.steps} if dry_run else {}
        for part in upgrade_agents.parts(repo, foreseen, report.warnings):
            with surviving(report.errors):
                report.steps.extend(part(dry_run))
        with surviving(report.errors):
            report.steps.extend(schedule.repoint(report.warnings, dry_run))
    return report


def add_missing(vault: str) -> tuple[list[str], list[str]]:
    """For `init`: create the files that are missing. Returns their paths, and warnings."""
    recorded = shipped.load(vault)
    vault_files.note_program(vault)
    if recorded.is_newer:
        return [], [_newer(recorded)]
    found = shipped.survey(vault, vault_files.shipped(), recorded)
    missing = [file for file in found if file.state == shipped.MISSING]
    current = [file for file in found if file.state == shipped.CURRENT]
    shipped.announce(vault, recorded, missing)
    for file in missing + current:
        shipped.put(vault, file)
    shipped.record(vault, recorded, missing + current)
    behind = any(file.state in (shipped.OUTDATED, shipped.RETIRED) for file in found)
    warning = "some of recall's files in the vault are out of date; run `recall upgrade`"
    return [file.change.path for file in missing], [warning] if behind else []


def _refresh_vault(report: UpgradeReport, vault: str, dry_run: bool, force: bool) -> None:
    recorded = shipped.load(vault)
    if not dry_run:
        vault_files.note_program(vault)
        machine.join(vault, listed=False)
    if recorded.is_newer and not force:
        report.warnings.append(_newer(recorded))
        return
    created = ignores.write_missing(vault, dry_run=dry_run)
    report.steps.extend(Step(VAULT, CREATE, path, (), shipped.MISSING) for path in created)
    found = shipped.survey(vault, vault_files.shipped(), recorded)
    kept = [f for f in found if f.is_users and (not force or f.state == shipped.LINKED)]
    if not dry_run:
        shipped.announce(vault, recorded, [f for f in found if f not in kept and f.change.differs])
    done = []
    for file in found:
        if file in kept:
            report.steps.append(Step(VAULT, MANUAL, file.change.path, (), _KEPT[file.state]))
            continue
        with surviving(report.errors):
            report.steps.extend(_put(vault, file, dry_run))
            done.append(file)
    if not dry_run:
        shipped.record(vault, recorded, done)


def _put(vault: str, file: ShippedFile, dry_run: bool) -> list[Step]:
    reason, (path, old, new, _) = file.state, file.change
    if file.is_users and old is not None:
        name = (backups.name_of if dry_run else backups.save)(path, old)
        reason += f"; backup: {paths.shown(os.path.join(backups.folder(), name))}"
    if not dry_run:
        shipped.put(vault, file)
    return [Step(VAULT, action(old, new), path, (), reason)] if old != new else []


def _newer(recorded: shipped.ShippedHashes) -> str:
    return (
        f"the vault's files are those of recall {recorded.release}, and stay so;"
        " install that release here, or go back with `recall upgrade --force`"
    )
