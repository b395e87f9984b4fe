"""Both ends of the protocol between machines: a request holds tasks, and its reply their states.

A queue accepts each id once, so a request whose reply was lost is safe to send again.
"""

import json
from collections.abc import Sequence

from recall import credentials, limits
from recall.errors import RecallError, Refused, StorageError
from recall.tasks import policy
from recall.tasks import queue as queues
from recall.tasks import task as tasks
from recall.tasks.queue import Queue, QueuedTask
from recall.tasks.task import TaskResult
from recall_adapters.remote import ssh
from recall_adapters.settings import peek
from recall_workflows.claims import authorship
from recall_workflows.tasks import kept

BATCH = 50
MAX_REQUEST_BYTES = BATCH * 8 * limits.PROMPT_BYTES

# A shell that ssh starts often lacks the folders where uv, pipx and Homebrew put programs.
_SERVE = 'PATH="$PATH:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin"; exec recall task serve'
_NOT_FOUND = 127
_START = '{"recall_tasks": '


def ask(entries: Sequence[QueuedTask]) -> list[TaskResult]:
    """Hand these tasks to the one machine that they are for, and return where each stands."""
    host, origin = entries[0].task.on, authorship.machine_name()
    items = [
        {
            "task": tasks.stored(entry.task._replace(on="", repo="", origin=origin)),
            "cancel": entry.cancelling,
            "accepted": entry.result.state != tasks.WAITING,
        }
        for entry in entries
    ]
    done = ssh.run(host, ["sh", "-c", _SERVE], stdin=_message(items).encode())
    if done.returncode == _NOT_FOUND:
        raise StorageError(f"{host} has no `recall` on ssh's PATH; install it in ~/.local/bin")
    if done.returncode:
        cause = credentials.masked(ssh.complaint(done)).removeprefix("recall: ")
        raise StorageError(f"on {host}: {cause}")
    # A login script may print first.
    _, start, rest = done.stdout.decode(errors="replace").partition(_START)
    results = [tasks.read_result(item) for item in _items(start + rest.partition("\n")[0])]
    if len(results) != len(entries):
        raise StorageError(f"{host} did not answer for every task; try again")
    return [kept.of(result) for result in results]


def catch_up(queue: Queue, entries: Sequence[QueuedTask]) -> None:
    """Bring the held tasks of one machine up to date. If it cannot be reached, they wait."""
    for entry in entries:
        if entry.result.state in tasks.FINAL:
            queue.report(entry, entry.result)  # An earlier call was interrupted.
    left = [entry for entry in entries if entry.result.state not in tasks.FINAL]
    while batch := left[:BATCH]:
        try:
            results = ask(batch)
        except RecallError as error:
            batch, results = left, [entry.result._replace(note=str(error)) for entry in left]
        for entry, result in zip(batch, results, strict=True):
            queue.report(entry, result)
        left = left[len(batch) :]


def serve(request: bytes) -> str:
    """The reply to another machine's `ask`."""
    items = _items(request.decode(errors="replace"))
    with queues.opened() as queue:
        idle = not queues.daemon_runs()
        results = [_answer(queue, item) for item in items]
    note = "no daemon runs there; start `recall daemon` on it"
    results = [r._replace(note=note) if idle and r.state not in tasks.FINAL else r for r in results]
    return _message([tasks.stored(result) for result in results])


def _answer(queue: Queue, item: object) -> TaskResult:
    cancel = peek.below(item, "cancel") is True
    try:
        task = tasks.read_task(peek.below(item, "task"))
        if task.on or not task.origin:
            raise Refused("a machine passes on no task of another's; queue it for that one itself")
        if (entry := queue.get(queues.key_of(task))) is None:
            if cancel:
                return TaskResult(tasks.CANCELLED)
            if peek.below(item, "accepted") is True:
                return TaskResult(tasks.FAILED, "that machine's queue has lost it; it may have run")
            policy.folder_for(task)
            queue.put(task)
            return TaskResult(tasks.QUEUED)
    except Refused as error:
        return TaskResult(tasks.REFUSED, str(error), machine=authorship.machine_name())
    if cancel and entry.result.state not in tasks.FINAL:
        queue.ask_to_cancel(entry)
        entry = queue.get(entry.key) or entry
    return entry.result


def _message(items: Sequence[object]) -> str:
    return json.dumps({"recall_tasks": tasks.VERSION, "items": items})


def _items(text: str) -> list[object]:
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        message = None
    items = peek.below(message, "items")
    if peek.below(message, "recall_tasks") != tasks.VERSION or not isinstance(items, list):
        raise Refused("the other machine's message is not understood; use one release on both")
    return items
