"""The worker. It may be killed at any moment: DBOS gives its unfinished tasks to the next one."""

import os
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from threading import Event, Timer
from typing import Any

from recall import lock
from recall.errors import Locked, Refused
from recall.tasks import queue as queues
from recall.tasks import task as tasks
from recall.tasks.queue import Queue, QueuedTask
from recall.tasks.task import TaskResult
from recall_workflows.tasks import exchange, execute, notes

MAX_STARTS = 5
"""Limits the restarts of a task that crashes the machine each time."""

_Stored = dict[str, Any]
_OnFinish = Callable[[QueuedTask], None]
_MIN_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 5, 120


def work(*, once: bool, on_finish: _OnFinish) -> None:
    """Run tasks. With `once`, return when all that are left wait for other machines."""
    with queues.opened() as queue, ExitStack() as stack:
        try:
            stack.enter_context(lock.held(queues.daemon_lock(), wait=2))
        except Locked:
            raise Locked(
                "a daemon is running already, and takes every task; see `recall task list`"
            ) from None
        from dbos import DBOS
        from sqlalchemy.exc import OperationalError

        stopping = Event()
        stack.callback(stopping.set)  # After DBOS is down, so that the task counts as interrupted.
        stack.callback(DBOS.destroy, destroy_registry=True)
        _launch(queue, on_finish, stopping)
        poller = _RemotePoller(queue, stack.enter_context(ThreadPoolExecutor(8)))
        while not once:
            with suppress(OperationalError):  # DBOS, too, waits for a server that is away.
                poller.poll()
            time.sleep(2)
        poller.poll()
        while poller.is_polling() or queue.is_busy():
            time.sleep(0.1)


def _launch(queue: Queue, on_finish: _OnFinish, stopping: Event) -> None:
    from dbos import DBOS, DBOSPortableJSONSerializer, WorkflowSerializationFormat
    from dbos import error as errors
    from sqlalchemy.exc import OperationalError

    this_worker = os.urandom(8).hex()
    DBOS(
        config={
            "name": queues.APPLICATION,
            "application_version": queues.APPLICATION_VERSION,
            "system_database_url": queue.database.url,
            "dbos_system_schema": queue.database.schema,
            "serializer": DBOSPortableJSONSerializer(),
        }
    )
    portable = WorkflowSerializationFormat.PORTABLE

    def wake() -> None:
        with suppress(errors.DBOSException):  # It is shutting down.
            DBOS.wake_queue(queues.RUN)
            DBOS.wake_queue(queues.SEND)

    @DBOS.step(name="begin")
    def begin() -> str:
        """DBOS replays a step's result, so after a crash this returns the dead worker's id."""
        return this_worker

    @DBOS.step(name="attempt")
    def attempt(stored: _Stored, worker: str) -> _Stored:
        task = tasks.read_task(stored)

        def cancelled() -> bool:
            entry = queue.get(queues.key_of(task))
            return entry is None or entry.cancelling or entry.result.state == tasks.CANCELLED

        def stop() -> bool:
            with suppress(OperationalError):
                return stopping.is_set() or cancelled()
            return False

        if cancelled():
            return tasks.stored(TaskResult(tasks.CANCELLED))
        if worker != this_worker:
            note = "the daemon stopped as it ran, so its work may be half done"
            return tasks.stored(TaskResult(tasks.INTERRUPTED, note))
        return tasks.stored(execute.execute(task, stop))

    @DBOS.step(name="finish")
    def finish(stored: _Stored, outcome: _Stored | None) -> _Stored:
        task = tasks.read_task(stored)
        if outcome is None:
            entry = queue.get(queues.key_of(task))
            outcome = tasks.stored(entry.result if entry else TaskResult(tasks.CANCELLED))
        result = notes.filed(task, tasks.read_result(outcome))
        on_finish(QueuedTask(task, result, queued=""))
        # Without this, DBOS waits a second before it takes the next task.
        Timer(0.05, wake).start()
        return tasks.stored(result)

    @DBOS.workflow(name=queues.RUN, serialization_type=portable)
    def run(stored: _Stored) -> _Stored:
        try:
            task = tasks.read_task(stored)
        except Refused as error:
            return tasks.stored(TaskResult(tasks.REFUSED, str(error)))
        interruptions = 0
        while (outcome := attempt(stored, begin()))["state"] == tasks.INTERRUPTED:
            interruptions += 1
            if not task.repeat or interruptions == MAX_STARTS:
                break
        return finish(stored, outcome | {"interruptions": interruptions})

    @DBOS.workflow(name=queues.SEND, serialization_type=portable)
    def send(stored: _Stored) -> _Stored:
        """Delayed until the other machine reports a final state."""
        return finish(stored, None)

    queue.register()
    DBOS.launch()
    wake()


class _RemotePoller:
    """Polls each machine that has tasks of ours: often after a change, then less and less."""

    def __init__(self, queue: Queue, pool: ThreadPoolExecutor) -> None:
        self._queue, self._pool = queue, pool
        self._requests: dict[str, Future[None]] = {}
        self._seen: dict[str, list[QueuedTask]] = {}
        self._changed_at: dict[str, float] = {}
        self._polled_at: dict[str, float] = {}

    def poll(self) -> None:
        self.is_polling()
        held = defaultdict(list)
        for entry in self._queue.entries(name=queues.SEND, status=queues.HELD):
            held[entry.task.on].append(entry)
        now = time.monotonic()
        for host in held.keys() - self._requests.keys():
            if held[host] != self._seen.get(host):
                self._seen[host], self._changed_at[host] = held[host], now
            unchanged = now - self._changed_at[host]
            pause = min(max(_MIN_PAUSE_SECONDS, unchanged / 4), _MAX_PAUSE_SECONDS)
            if host not in self._polled_at or now - self._polled_at[host] >= pause:
                self._polled_at[host] = now
                self._requests[host] = self._pool.submit(exchange.catch_up, self._queue, held[host])

    def is_polling(self) -> bool:
        for host in [host for host, request in self._requests.items() if request.done()]:
            self._requests.pop(host).result()
        return bool(self._requests)
