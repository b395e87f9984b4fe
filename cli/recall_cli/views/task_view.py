"""Tasks and their results, for people and as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING

from recall import paths
from recall.tasks import task as tasks
from recall_cli import output

if TYPE_CHECKING:
    from recall.tasks.queue import QueuedTask

_STYLES = {tasks.DONE: "green", tasks.CANCELLED: "dim"}


def line(entry: QueuedTask, *, as_json: bool) -> None:
    task, result, queued, cancelling, _ = entry
    if as_json:
        times = {"queued": queued, "cancelling": cancelling} if queued else {}
        output.record({**task._asdict(), **result._asdict(), **times})
        return
    style = _STYLES.get(result.state, "red" if result.state in tasks.FINAL else "yellow")
    state = "cancelling" if cancelling else result.state
    place = f" on {task.on}" if task.on else f" from {task.origin}" if task.origin else ""
    words = " ".join(task.prompt[:400].split())
    about = f"  {words[:47]}{'...' if len(words) > 47 else ''}" if words else ""
    note = f"  ({result.note})" if result.note else ""
    output.say(f"{task.id}  ", (style, f"{state:11}"), f" {task.kind}{place}{about}", ("dim", note))


def whole(entry: QueuedTask) -> None:
    task, result, queued, cancelling, _ = entry
    facts = {
        "task": task.id,
        "kind": " ".join(filter(None, [task.kind, task.model])),
        "state": f"{result.state}, being cancelled" if cancelling else result.state,
        "note": result.note,
        "on": task.on,
        "from": task.origin,
        "folder": paths.shown(task.folder),
        "allowed": ", ".join(task.grants),
        "time limit": f"{task.seconds} s",
        "queued": queued,
        "started": result.started,
        "finished": result.finished,
        "interrupted": result.interruptions or "",
        "exit status": "" if result.exit_status is None else result.exit_status,
    }
    for label, value in facts.items():
        if value != "":
            output.say(("dim", f"{label:12}"), str(value))
    for title, text in (
        ("prompt", task.prompt),
        ("output", result.output),
        ("stderr", result.errors),
    ):
        if text.strip():
            output.say("\n", ("bold", title), "\n", text.replace("\r\n", "\n").rstrip())
