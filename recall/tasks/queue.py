"""This home's tasks, each a DBOS workflow. DBOS stores, orders and recovers them."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from recall import extras, files, locations, lock, stamps
from recall.errors import Locked, Refused, StorageError, UsageError
from recall.tasks import task as tasks
from recall.tasks.task import Task, TaskResult

if TYPE_CHECKING:
    from dbos import DBOSClient, EnqueueOptions, WorkflowStatus

RUN, SEND = "run", "send"
"""The names of the two workflows, and of their queues."""
APPLICATION, APPLICATION_VERSION = "recall", "1"
HELD = "DELAYED"
"""DBOS's status for a `send` that has no result yet. A delayed workflow holds no thread."""
ACTIVE = ["ENQUEUED", "PENDING"]

_FOR_EVER = 100 * 365 * 86400


class Database(NamedTuple):
    url: str
    schema: str
    shown: str


class QueuedTask(NamedTuple):
    """`held` is true of a task for another machine until our daemon has taken in its result."""

    task: Task
    result: TaskResult
    queued: str
    cancelling: bool = False
    held: bool = False

    @property
    def key(self) -> str:
        return key_of(self.task)


def key_of(task: Task) -> str:
    """The workflow id. Its prefix keeps the two copies apart if a machine sends itself a task."""
    return f"{SEND if task.on else RUN}-{task.id}"


def folder() -> str:
    return os.path.join(locations.data_folder(), "tasks")


def daemon_lock() -> str:
    return os.path.join(folder(), "daemon.lock")


def daemon_runs() -> bool:
    if not os.path.exists(daemon_lock()):
        return False
    try:
        with lock.held(daemon_lock(), wait=0):
            return False
    except Locked:
        return True


def database() -> Database:
    from sqlalchemy import URL, make_url
    from sqlalchemy.exc import ArgumentError

    config = locations.personal_config()
    files.make_folder(folder(), private=True)
    if not (chosen := config.text("tasks.database")):
        path = _create_if_missing("queue.sqlite", b"")
        return Database(URL.create("sqlite", database=path).render_as_string(), "dbos", path)
    try:
        url = make_url(re.sub("^postgres:", "postgresql:", chosen))
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.drivername != "postgresql" or not url.database:
        raise config.fault("tasks.database", "give `postgresql://USER@HOST/DATABASE`, or nothing")
    shown = url.set(query={}).render_as_string()
    url = url.set(query={"connect_timeout": "10", **url.query})
    return Database(url.render_as_string(hide_password=False), f"recall_{_home_id()}", shown)


def _create_if_missing(name: str, content: bytes) -> str:
    if not os.path.exists(path := os.path.join(folder(), name)):
        with suppress(files.ChangedMeanwhile):
            files.replace(path, None, content, mode=0o600)
    return path


def _home_id() -> str:
    """Homes that share a server get a schema each, and so never take each other's tasks."""
    path = _create_if_missing("home-id", os.urandom(6).hex().encode())
    found = files.decode(files.read(path), lenient=True).strip()
    if not re.fullmatch("[0-9a-f]{12}", found):
        raise StorageError(f"{path} is damaged; restore it, or delete it to start an empty queue")
    return found


@cache
def _prepare_dbos() -> None:
    extras.require("tasks", "dbos")
    # Meant for some other DBOS application, these would move our queue or connect it to a cloud.
    for name in [name for name in os.environ if name.startswith("DBOS_")]:
        del os.environ[name]
    from dbos._serialization import DBOSDefaultSerializer

    def refuse(text: str) -> NoReturn:
        raise Refused("the queue holds a pickle, which recall never loads; start an empty queue")

    # Whatever serializer it is given, DBOS unpickles a row that says it is a pickle.
    vars(DBOSDefaultSerializer)["deserialize"] = refuse
    logging.getLogger("dbos").addHandler(logging.NullHandler())
    logging.getLogger("dbos").propagate = False


@contextmanager
def opened() -> Iterator[Queue]:
    _prepare_dbos()
    from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
    from dbos import error as errors
    from sqlalchemy.exc import SQLAlchemyError

    place = database()
    try:
        with lock.held(os.path.join(folder(), "setup.lock")):
            DBOS.migrate(place.url, schema=place.schema)
        client = DBOSClient(
            system_database_url=place.url,
            dbos_system_schema=place.schema,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
        )
        try:
            yield Queue(client, place)
        finally:
            client.destroy()
    except (SQLAlchemyError, errors.DBOSException) as error:
        cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
        fix = "check `tasks.database`" if place.url[0] == "p" else "check its rights and the disk"
        if re.search("not a database|malformed", cause):  # A busy or full one is still sound.
            fix = "move it away to start anew"
        raise StorageError(f"cannot use the queue in {place.shown}: {cause}; {fix}") from None


class Queue:
    def __init__(self, client: DBOSClient, place: Database) -> None:
        self._client, self.database = client, place

    def register(self) -> None:
        """One task runs at a time."""
        for name in (RUN, SEND):
            self._client.register_queue(name, worker_concurrency=1, application_name=APPLICATION)

    def put(self, task: Task, report: TaskResult | None = None) -> None:
        """Queue a task, unless its id is here already. One for another machine is held back."""
        from dbos import WorkflowSerializationFormat

        options: EnqueueOptions = {
            "queue_name": SEND if task.on else RUN,
            "workflow_name": SEND if task.on else RUN,
            "workflow_id": key_of(task),
            "app_version": APPLICATION_VERSION,
            "serialization_type": WorkflowSerializationFormat.PORTABLE,
        }
        if task.on:
            options["delay_seconds"] = _FOR_EVER
            options["attributes"] = {"progress": tasks.stored(report or TaskResult(tasks.WAITING))}
        self._client.enqueue(options, tasks.stored(task))

    def entries(self, **filters: Any) -> list[QueuedTask]:
        return [_entry(row) for row in self._client.list_workflows(**filters)]

    def get(self, key: str) -> QueuedTask | None:
        return next(iter(self.entries(workflow_ids=[key])), None)

    def find(self, start: str) -> QueuedTask:
        """The one task whose id starts so."""
        prefixes = [f"{name}-{start}" for name in (SEND, RUN)]
        sound = re.fullmatch("[0-9a-f]+", start)
        found = self.entries(workflow_id_prefix=prefixes, limit=3) if sound else []
        if len({entry.task.id for entry in found}) != 1:
            cause = "several tasks start with" if found else "no task"
            raise UsageError(f"{cause} `{start}`; see `recall task list`")
        return max(found, key=lambda entry: entry.task.on)

    def is_busy(self) -> bool:
        """Whether the daemon has anything left to do but wait for other machines."""
        rows = self._client.list_workflows(
            name=[RUN, SEND], status=[*ACTIVE, HELD], load_input=False, load_output=False
        )
        return any(row.status != HELD or "result" in (row.attributes or {}) for row in rows)

    def report(self, entry: QueuedTask, result: TaskResult) -> None:
        """Record a task's state on another machine. A final state lets its workflow finish."""
        final = result.state in tasks.FINAL
        if result != entry.result:
            self._mark(entry, {"result" if final else "progress": tasks.stored(result)})
        if final:
            self._client.set_workflow_delay(entry.key, delay_seconds=0)

    def ask_to_cancel(self, entry: QueuedTask) -> None:
        """DBOS's own cancelling would lose the output so far, and not reach another machine."""
        self._mark(entry, {"cancel": True})

    def _mark(self, entry: QueuedTask, attributes: dict[str, Any]) -> None:
        self._client.update_workflow_attributes(entry.key, attributes, merge=True)


def _entry(row: WorkflowStatus) -> QueuedTask:
    queued = stamps.utc((row.created_at or 0) / 1000)
    marks = row.attributes or {}
    task = Task(row.workflow_id.partition("-")[2], "unknown")
    try:
        given = row.input.get("args") if isinstance(row.input, dict) else None
        task = tasks.read_task(given[0] if given else None)
        result = _result(row, marks)
    except Refused as error:
        result = TaskResult(tasks.REFUSED, str(error))
    cancelling = bool(marks.get("cancel")) and result.state not in tasks.FINAL
    held = row.name == SEND and row.status in (*ACTIVE, HELD)
    return QueuedTask(task, result, queued, cancelling, held)


def _result(row: WorkflowStatus, marks: dict[str, Any]) -> TaskResult:
    if row.status == "SUCCESS":
        return tasks.read_result(row.output)
    if row.status == "CANCELLED":
        return TaskResult(tasks.CANCELLED)
    if row.status not in (*ACTIVE, HELD):
        return TaskResult(tasks.FAILED, f"the daemon failed: {row.error or row.status}")
    if reported := marks.get("result") or marks.get("progress"):
        return tasks.read_result(reported)
    if row.status == "PENDING":
        return TaskResult(tasks.RUNNING)
    return TaskResult(tasks.CANCELLED if marks.get("cancel") else tasks.QUEUED)
