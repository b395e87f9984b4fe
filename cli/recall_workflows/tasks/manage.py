"""`task add`, `list`, `show` and `cancel`."""

import os

from recall import paths
from recall.errors import Refused, UsageError
from recall.git import repo as repos
from recall.secrets import surface
from recall.tasks import capabilities, policy
from recall.tasks import queue as queues
from recall.tasks import task as tasks
from recall.tasks.queue import Queue, QueuedTask
from recall.tasks.task import Task, TaskResult
from recall_adapters.remote import mesh, ssh
from recall_workflows.tasks import exchange, kept


def add(requested: Task) -> QueuedTask:
    """Queue a task. In `requested`, `on` and `folder` are as the user gave them."""
    if os.environ.get(tasks.VARIABLE):
        raise Refused(
            "a task queues no other task, which might be allowed more than it is;"
            " put in your answer what is left to do"
        )
    task = tasks.checked(_completed(requested))
    known = surface.load() if task.prompt else surface.Surface({}, [])
    for _, name, line in known.find([("", task.prompt.encode())]):
        raise Refused(f"line {line} of the prompt holds the secret {name}; take it out")
    if task.on:
        policy.require_allowed(task)
    else:
        policy.folder_for(task)
    with queues.opened() as queue:
        queue.put(task, _handed_over(task) if task.on else None)
        entry = _explained(queue.find(task.id))
    return _noting(entry, kept.UNCHECKED) if known.warnings else entry


def listed(limit: int | None) -> list[QueuedTask]:
    """The newest tasks, oldest first. No other machine is asked."""
    with queues.opened() as queue:
        return [_explained(entry) for entry in queue.entries(limit=limit, sort_desc=True)][::-1]


def show(start: str) -> QueuedTask:
    with queues.opened() as queue:
        return _fresh(queue, queue.find(start))


def cancel(start: str, *, force: bool = False) -> QueuedTask:
    """With `force`, mark the task cancelled even if its machine cannot be reached."""
    with queues.opened() as queue:
        entry = queue.find(start)
        if entry.result.state not in tasks.FINAL:
            queue.ask_to_cancel(entry)
            entry = _fresh(queue, queue.find(entry.task.id))
        if force and entry.task.on and entry.cancelling:
            note = f"{entry.task.on} has not confirmed it, and may still run the task"
            queue.report(entry, TaskResult(tasks.CANCELLED, note))
            entry = queue.find(entry.task.id)
        return entry


def _completed(requested: Task) -> Task:
    needed = capabilities.needed(requested.kind, requested.grants)
    upkeep, repo = requested.kind in capabilities.UPKEEP, repos.find()
    folder = requested.folder
    if folder and not upkeep and "read" not in needed:
        raise UsageError("a task that may not read runs in an empty folder; add `--allow read`")
    if not folder and requested.kind == "embed":
        folder = repos.require().top
    elif not folder and ("read" in needed or (upkeep and repo and not requested.on)):
        folder = repo.top if repo else os.curdir
    if folder and not (requested.on and folder.startswith("~")):
        folder = os.path.abspath(os.path.expanduser(folder))
        # The shell expanded `~` to our home. Put it back, as the other machine's home differs.
        folder = paths.shown(folder) if requested.on else folder
    return requested._replace(
        id=os.urandom(6).hex(),
        grants=tuple(dict.fromkeys(requested.grants)),
        folder=folder,
        repeat=requested.repeat or upkeep,
        on=mesh.host_of(requested.on) if requested.on else "",
        repo=repo.top if repo else "",
    )


def _handed_over(task: Task) -> TaskResult:
    try:
        (result,) = exchange.ask([QueuedTask(task, TaskResult(tasks.WAITING), "")])
    except ssh.Unreachable as error:
        return TaskResult(tasks.WAITING, str(error))
    if result.state == tasks.REFUSED:
        raise Refused(f"{task.on} refuses the task: {result.note}")
    return result


def _fresh(queue: Queue, entry: QueuedTask) -> QueuedTask:
    if entry.task.on and entry.result.state not in tasks.FINAL:
        exchange.catch_up(queue, [entry])
        entry = queue.get(entry.key) or entry
    return _explained(entry)


def _explained(entry: QueuedTask) -> QueuedTask:
    """Add a note if a task waits for this machine's daemon, and there is none."""
    state = entry.result.state
    if entry.held and entry.result.remember:
        cause = "its notes are not in the inbox yet"
    elif state == tasks.WAITING or not (entry.task.on or state in tasks.FINAL):
        cause = "its daemon has stopped" if state == tasks.RUNNING else "no daemon runs here"
    else:
        return entry
    return entry if queues.daemon_runs() else _noting(entry, f"{cause}: start `recall daemon`")


def _noting(entry: QueuedTask, more: str) -> QueuedTask:
    return entry._replace(result=entry.result.noting(more))
