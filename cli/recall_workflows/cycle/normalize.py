"""`normalize`: make claims of the captures in the inboxes, and move those to the archive."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from recall import files, paths
from recall.captures import inbox, inbox_claims, inbox_text
from recall.captures.inbox import Capture, Filed
from recall.errors import RecallError
from recall.git import queries
from recall.git import repo as repos
from recall.git.repo import Repo
from recall.index import claim_rows
from recall.vault import claim_store, layers, lock, projects
from recall.vault import draft as drafts
from recall.vault.claim import ACTIVE, PROPOSED, Claim
from recall.vault.draft import Draft
from recall.vault.layers import Layer
from recall_workflows import leaks
from recall_workflows.cycle import harvest
from recall_workflows.cycle.cycle_run import CycleEvent, Progress, Upkeep
from recall_workflows.cycle.normalize_model import ModelReader
from recall_workflows.keep_going import surviving


class ReadCapture(NamedTuple):
    """`mask` is what the capture's text goes through on its way to the archive."""

    filed: Filed
    drafts: list[Draft]
    mask: Callable[[str], str]


def normalize(
    repo: Repo | None,
    *,
    dry_run: bool = False,
    by_rule: bool = False,
    progress: Progress | None = None,
) -> Upkeep:
    run = Upkeep(repo, dry_run=dry_run, progress=progress)
    admit(run, read(run, waiting(run), by_rule=by_rule))
    return run


def waiting(run: Upkeep) -> list[Filed]:
    """The captures of the personal inbox, and the text typed in this project's blocks."""
    folder = inbox.folder(run.vault)
    found = list(_read_files(run, inbox.waiting(folder), folder))
    if run.project and (typed := _typed_in(run.project)):
        owner = harvest.owner(run, run.repo)
        for filed in _read_files(run, typed, inbox.folder(run.project.vault)):
            found.append(filed._replace(capture=owner.claiming(filed.capture)))
    return found


def read(run: Upkeep, captures: Sequence[Filed], *, by_rule: bool = False) -> list[ReadCapture]:
    """What each capture says. Call it before taking the lock: a model may take minutes."""
    model = ModelReader(run.warnings) if captures and not by_rule else None
    if model and model.name and run.dry_run:
        run.warnings.append(f"a dry run reads by rule; a real one asks {model.name}")
        model = None
    readings, mask = [], leaks.masking(run.warnings)
    for done, filed in enumerate(captures):
        if run.progress:
            run.progress(done, len(captures))
        # The secret store may have been locked when it was captured.
        capture = filed.capture._replace(
            text=mask(filed.capture.text), origin=mask(filed.capture.origin)
        )
        filed = filed._replace(capture=capture)
        # Text that a stranger may have written is not put before an agent.
        found = (
            model.drafts(capture) if model and not inbox.is_quarantined(capture.source) else None
        )
        found = inbox_text.drafts(capture) if found is None else found
        readings.append(ReadCapture(filed, list(_usable(run, filed, found)), mask))
    return readings


def admit(run: Upkeep, readings: Sequence[ReadCapture]) -> None:
    """Write the claims and archive the captures, under the lock."""
    of_project = cache(partial(_project_claims, run))
    with run.locked():
        for reading in readings:
            with surviving(run.errors):
                # Another process may have dealt with it while we were reading.
                if run.dry_run or files.read(reading.filed.path) == reading.filed.data:
                    capture = reading.filed.capture
                    _admit(run, reading, of_project(capture.project, capture.repo))


def _admit(run: Upkeep, reading: ReadCapture, of_project: list[Claim]) -> None:
    """The capture leaves the inbox last, so that a run which is cut short loses nothing."""
    filed, capture = reading.filed, reading.filed.capture
    name, data = inbox.archived(filed, run.now[:10], reading.mask)
    archive = os.path.join(run.vault, *name.split("/"))
    layer, in_view = _destination(run, capture)
    changes = inbox_claims.admit(
        capture, reading.drafts, layer, in_view + of_project, evidence=name, now=run.now
    )
    if not run.dry_run:
        lock.local_folder(layers.global_layer(), "inbox")
        files.write(archive, data, mode=0o600)
    run.change(layer, changes, [_event(new) for _, new in changes])
    if not run.dry_run:
        files.remove(filed.path, filed.data)
        if filed.name.count("/") > 1:  # Regesto makes a folder for each harvest.
            files.remove_empty_folders([os.path.dirname(filed.path)])
    run.events.append(CycleEvent("archived", archive))


def _destination(run: Upkeep, capture: Capture) -> tuple[Layer, list[Claim]]:
    """The layer for a capture's claims, and the claims that it is weighed against there."""
    hidden = not capture.project or inbox.is_quarantined(capture.source)
    whole = layers.held_layer() if hidden else layers.private_layer(capture.project)
    layer = layers.account_part(whole, capture.account)
    beside = [layer, whole, layers.global_layer()]
    return layer, [claim for other in dict.fromkeys(beside) for claim in run.claims(other)]


def _project_claims(run: Upkeep, name: str, folder: str) -> list[Claim]:
    """The committed claims of a capture's project. A scheduled run is not started in its repo."""
    if not name:
        return []
    if run.repo and run.project and projects.known_name(run.vault, run.repo) == name:
        return run.claims(run.project)
    folder = os.path.expanduser(folder)
    repo = repos.find(folder) if os.path.isabs(folder) and os.path.isdir(folder) else None
    if repo is None or projects.known_name(run.vault, repo) != name:
        return []
    return claim_rows.load(repo, [layers.project_layer(repo)], write=False).claims


def _event(claim: Claim) -> CycleEvent:
    action = {ACTIVE: "added", PROPOSED: "proposed"}.get(claim.status, "superseded")
    if claim.layer == layers.HELD and action == "proposed":
        return CycleEvent("held", claim.path, "out of sight until you accept it", claim)
    return CycleEvent(action, claim.path, claim=claim)


def _usable(run: Upkeep, filed: Filed, found: Sequence[Draft]) -> Iterator[Draft]:
    for draft in found:
        try:
            draft = drafts.checked(draft)
            claim = drafts.to_claim(draft, filed.capture.source, run.now, ())
            claim_store.created(claim)
        except RecallError as error:
            cause = str(error).partition(";")[0]
            run.warnings.append(f"part of {filed.capture.origin} made no claim: {cause}")
        else:
            yield draft


def _read_files(run: Upkeep, found: Sequence[str], folder: str) -> Iterator[Filed]:
    for path in found:
        with surviving(run.errors):
            if filed := inbox.read(path, folder):
                yield filed


def _typed_in(project: Layer) -> list[str]:
    """A file that came with the clone was not typed here, and moving it would change the repo."""
    assert project.top
    folder = os.path.join(inbox.folder(project.vault), inbox.TYPED_FOLDER)
    if os.path.realpath(folder) != folder or not (found := inbox.waiting(folder)):
        return []
    tracked = set(queries.tracked(project.top, paths.shown(folder, project.top)))
    return [path for path in found if paths.shown(path, project.top) not in tracked]
