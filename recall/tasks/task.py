"""A task and its result, as the queue stores them and as they travel between machines."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from recall import credentials, limits, machine
from recall.errors import Refused
from recall.tasks import capabilities

VERSION = 1
VARIABLE = "RECALL_TASK"
"""Holds the task's id in the environment of an agent that a task started."""
DEFAULT_SECONDS, MAX_SECONDS = 900, 24 * 3600

WAITING, QUEUED, RUNNING = "waiting", "queued", "running"
DONE, FAILED, TIMED_OUT = "done", "failed", "timed-out"
INTERRUPTED, CANCELLED, REFUSED = "interrupted", "cancelled", "refused"
FINAL = (DONE, FAILED, TIMED_OUT, INTERRUPTED, CANCELLED, REFUSED)

_MACHINE = f"({machine.NAME})?"


class Task(NamedTuple):
    """`folder` is on the machine that runs it, and `repo` on the one that queued it.

    `on` is the ssh host that it is meant for. There, `origin` names the machine that sent it.
    """

    id: str = ""
    kind: str = ""
    grants: tuple[str, ...] = ()
    prompt: str = ""
    model: str = ""
    folder: str = ""
    seconds: int = DEFAULT_SECONDS
    repeat: bool = False
    on: str = ""
    origin: str = ""
    repo: str = ""


class TaskResult(NamedTuple):
    """A task's state. `note` is recall's explanation; `output` and `errors` are the program's."""

    state: str = QUEUED
    note: str = ""
    exit_status: int | None = None
    output: str = ""
    errors: str = ""
    remember: tuple[str, ...] = ()
    interruptions: int = 0
    machine: str = ""
    started: str = ""
    finished: str = ""

    def noting(self, more: str) -> TaskResult:
        if more in self.note:
            return self
        return self._replace(note=f"{self.note}; {more}" if self.note else more)


def stored(record: Task | TaskResult) -> dict[str, Any]:
    fields = {k: list(v) if isinstance(v, tuple) else v for k, v in record._asdict().items()}
    return {"version": VERSION, **fields}


def read_task(data: object) -> Task:
    """An unknown field is refused: it might be a limit that this release would not keep."""
    fields = _fields(data, Task._field_defaults, "task")
    return checked(Task(**fields))


def read_result(data: object) -> TaskResult:
    result = TaskResult(**_fields(data, TaskResult._field_defaults, "result"))
    if result.state not in (WAITING, QUEUED, RUNNING, *FINAL):
        raise Refused("this result is in an unknown state; upgrade recall")
    times = re.fullmatch(
        r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ){0,2}", result.started + result.finished
    )
    if not times or not re.fullmatch(_MACHINE, result.machine):
        raise Refused("this result is damaged; run the task again")
    return result


def checked(task: Task) -> Task:
    """Return `task`, or raise Refused if it is invalid. The policy is not checked here."""
    capabilities.needed(task.kind, task.grants)
    if not re.fullmatch("[0-9a-f]{12}", task.id) or not re.fullmatch(_MACHINE, task.origin):
        raise Refused("this task is damaged; queue it again")
    if not 0 < task.seconds <= MAX_SECONDS:
        raise Refused(f"a task's time limit must be from 1 to {MAX_SECONDS:,} seconds")
    if not all(map(_is_text, (task.prompt, task.folder, task.repo))):
        raise Refused("a task's prompt and folder must be UTF-8 text, without NUL")
    if task.kind in capabilities.UPKEEP:
        if task.prompt or task.model:
            raise Refused(f"{task.kind} takes no prompt or model; leave it out")
        return task
    if not task.prompt.strip():
        raise Refused(
            f"{task.kind} needs a prompt on stdin, as in: recall task add {task.kind} < FILE"
        )
    if len(task.prompt.encode()) > limits.PROMPT_BYTES:
        raise Refused(
            f"the prompt is over {limits.PROMPT_BYTES:,} bytes; name a file in it instead"
        )
    if kind := credentials.kind_in(task.prompt):
        raise Refused(f"the prompt holds what looks like {kind}; take it out")
    if task.kind == "ollama" and not task.model:
        raise Refused("ollama needs a model; give --model NAME")
    if not re.fullmatch(r"(\w[\w.:/@\[\]-]{0,199})?", task.model, re.ASCII):
        raise Refused(f"`{task.model}` is not a model's name; give another --model")
    return task


def _is_text(text: str) -> bool:
    return not re.search("[\0\ud800-\udfff]", text)


def _fields(data: object, defaults: Mapping[str, object], what: str) -> dict[str, Any]:
    if not isinstance(data, dict) or type(data.get("version")) is not int:
        raise Refused(f"this {what} is damaged; queue the task again")
    fields = {key: value for key, value in data.items() if key != "version"}
    if data["version"] != VERSION or not fields.keys() <= defaults.keys():
        raise Refused(f"another release of recall wrote this {what}; use one release everywhere")
    for key, value in fields.items():
        default = defaults[key]
        if isinstance(default, tuple):
            sound = isinstance(value, list) and all(isinstance(item, str) for item in value)
            fields[key] = tuple(value) if sound else value
        else:
            sound = type(value) is type(default) or (default is None and type(value) is int)
        if not sound:
            raise Refused(f"this {what}'s `{key}` is damaged; queue the task again")
    return fields
