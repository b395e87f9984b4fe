"""`undo`: note what a command writes, and put those bytes back."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from recall import files, locations, paths
from recall.errors import RecallError, Refused
from recall.files import FileChange
from recall.git import queries
from recall.git.repo import Repo
from recall.vault import layers, lock, projects, undo_log
from recall.vault.claim import HUMAN, PROJECT
from recall.vault.layers import Layer
from recall.vault.undo_log import Step, Touched
from recall_adapters.caller import calling_agent
from recall_workflows.claims import authorship

# These serve their whole folder, so they go only when nothing else is left there.
_FOLDER_FILES = (".gitignore", projects.MAPPING_FILE)


class Undone(NamedTuple):
    """`backup` is the folder with each file as it was just before, if any had to be kept."""

    verb: str
    author: str
    changes: Sequence[FileChange]
    backup: str | None


@contextmanager
def recorded(repo: Repo | None, verb: str, source: str = "") -> Iterator[Callable[[], None]]:
    """Make all that is written inside one step for `undo`. Inside another, it joins that step.

    Call what it yields before waiting for a person, who may close the terminal instead.
    """
    changes: list[FileChange] = []
    moment = count = 0
    saved: list[str] = []

    def note(change: FileChange) -> None:
        nonlocal moment
        changes.append(change)
        moment = time.time_ns()  # Taken under the vault's lock, so it orders the commands.

    def save() -> None:
        nonlocal count, saved
        files.stop_watching()
        if len(changes) > count:
            author = calling_agent() or source.partition("@")[0].lower() or HUMAN
            step = Step(verb, author, "", undo_log.touched(changes))
            count, earlier, saved = len(changes), saved, _save(repo, step, moment)
            undo_log.drop(earlier)

    def save_so_far() -> None:
        save()
        files.watch(note)

    if not files.watch(note):
        yield lambda: None
        return
    try:
        yield save_so_far
    finally:
        save()


def undo(repo: Repo | None) -> Undone:
    """Take back the last command of this repo or of the global layer, all of it or none."""
    caller = authorship.source(PROJECT)
    while True:
        layer, path, step = last = _last(repo)
        if caller != HUMAN and step.author == HUMAN:
            authorship.require_person(f"taking back a person's `{step.verb}`")
        with ExitStack() as locks:
            for each in _vaults(repo) if step.top and not layer.top else [layer]:
                if os.path.isdir(each.vault):
                    locks.enter_context(lock.locked(each))
            if _last(repo) == last:
                return _take_back(layer, path, step)


def erase(repo: Repo | None) -> None:
    """Delete every step and backup in reach. Any of them may hold a purged claim's text."""
    import shutil

    for layer in _vaults(repo):
        if undo_log.is_usable(layer):
            shutil.rmtree(undo_log.folder(layer), ignore_errors=True)


def _vaults(repo: Repo | None) -> list[Layer]:
    personal = layers.global_layer()
    if repo is None or locations.project_vault(repo) == personal.vault:
        return [personal]
    return [layers.project_layer(repo), personal]


def _save(repo: Repo | None, step: Step, moment: int) -> list[str]:
    """The file written, if any. A step that holds anything personal is never kept in the repo."""
    ours = os.path.realpath(locations.data_folder())
    touched = [each for each in step.touched if not paths.inside(each.path, ours)]
    if all(_is_state(each.path) for each in touched):
        return []
    layer = personal = layers.global_layer()
    top = ""
    if repo:
        outside = [t for t in touched if paths.inside(t.path, personal.vault)]
        inside = [t for t in touched if paths.inside(t.path, repo.top) and t not in outside]
        private = any(paths.inside(t.path, projects.root(personal.vault)) for t in outside)
        layer = _vaults(repo)[0] if len(inside) == len(touched) else personal
        top = repo.top if layer == personal and (inside or private) else ""
    try:
        lock.local_folder(layer, lock.STATE_FOLDER)
        return undo_log.save(layer, step._replace(top=top, touched=touched), moment)
    except RecallError:
        # The command itself has succeeded. An older step must not pass for the last one.
        for each in _vaults(repo):
            undo_log.drop(undo_log.saved(each))
        return []


def _last(repo: Repo | None) -> tuple[Layer, str, Step]:
    steps = [(layer, path) for layer in _vaults(repo) for path in undo_log.saved(layer)]
    for layer, path in sorted(steps, key=lambda step: os.path.basename(step[1]), reverse=True):
        if layer.top and queries.is_tracked(path):
            raise Refused(f"{path} came with the repo, so it is not your command; delete it")
        try:
            step = undo_log.load(layer, path)
        except RecallError:
            if os.path.lexists(path):
                raise
            continue  # Another `undo` has just taken it.
        if step.top in ("", repo and repo.top):
            return layer, path, step
    raise Refused("nothing to undo here; `recall list --history` shows what held before")


def _take_back(layer: Layer, path: str, step: Step) -> Undone:
    """The last write is undone first, so an `undo` that is cut short can be run again."""
    found = (_reversal(each, step) for each in reversed(step.touched))
    changes = [change for change in found if change.differs]
    changes.sort(key=_serves_folder)
    backup = os.path.join(undo_log.folder(layer), f"backup-{os.path.basename(path)[:20]}")
    if os.path.islink(backup):
        raise Refused(f"{backup} is a link; delete it")
    numbers = {each.path: number for number, each in enumerate(step.touched, 1)}
    for name, current, _, _ in changes:
        if current is not None and not _is_state(name):
            files.require_writable(name)
            files.make_folder(backup, private=True)
            copy = os.path.join(backup, f"{numbers[name]}-{os.path.basename(name)[-100:]}")
            if os.path.islink(copy):
                raise Refused(f"{copy} is a link; delete it")
            files.write(copy, current, mode=0o600)
    done = []
    for change in changes:
        folder, name = os.path.split(change.path)
        if not _serves_folder(change) or os.listdir(folder) == [name]:
            change.apply()
            done += [] if _is_state(change.path) else [change]
    files.remove_empty_folders(_made_folders(step, layer))
    undo_log.drop([path])
    return Undone(step.verb, step.author, done, backup if os.path.isdir(backup) else None)


def _reversal(file: Touched, step: Step) -> FileChange:
    current = files.read(file.path)
    if current == file.old or undo_log.digest(current) == file.digest:
        return FileChange(file.path, current, file.old, file.mode)
    if _is_state(file.path):
        return FileChange(file.path, current, current)
    raise Refused(
        f"{paths.shown(file.path, step.top or None)} has changed since that `{step.verb}`, so"
        " nothing was undone; use `recall forget` or `recall restore`, or revert that change first"
    )


def _made_folders(step: Step, layer: Layer) -> Iterator[str]:
    """The folders of the new files, within a vault or an agent's hidden folder in the repo."""
    for file in step.touched:
        folder = os.path.dirname(file.path)
        while file.old is None and folder not in (layer.vault, step.top):
            hidden = step.top and folder.startswith(os.path.join(step.top, "."))
            if not (hidden or paths.inside(folder, layer.vault)):
                break
            yield folder
            folder = os.path.dirname(folder)


def _serves_folder(change: FileChange) -> bool:
    return change.new is None and os.path.basename(change.path) in _FOLDER_FILES


def _is_state(path: str) -> bool:
    """Our own notes on the last compile. They go back too, but never stop an `undo`."""
    return os.path.basename(os.path.dirname(path)) == lock.STATE_FOLDER
