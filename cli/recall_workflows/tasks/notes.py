"""What a task wants remembered. It goes to the inbox of the machine that queued the task."""

import os
import re

from recall.captures import inbox
from recall.captures.inbox import Capture
from recall.errors import RecallError
from recall.git import repo as repos
from recall.tasks.task import Task, TaskResult
from recall_workflows.cycle import harvest
from recall_workflows.cycle.cycle_run import Upkeep

INVITATION = (
    "\n\nIf you learn something that will still matter later, end your answer with one line"
    " for each such thing: `REMEMBER: ` and then one sentence that stands alone.\n"
)
_MOST = 20


def in_answer(answer: str) -> tuple[str, ...]:
    found = re.findall(r"^[ *`-]{0,6}REMEMBER:[*` ]*(\S.{0,999})$", answer, re.MULTILINE)
    return tuple(dict.fromkeys(line.strip() for line in found))[:_MOST]


def filed(task: Task, result: TaskResult) -> TaskResult:
    """File the result's notes as a capture. Doing so again adds nothing."""
    if task.origin or "remember" not in task.grants or not result.remember:
        return result
    try:
        _file(task, result)
    except (RecallError, OSError) as error:
        return result.noting(f"its notes did not reach the inbox: {error}")
    return result


def _file(task: Task, result: TaskResult) -> None:
    repo = repos.find(task.repo) if os.path.isdir(task.repo) else None
    run = Upkeep(repo)
    run.make_vault()
    source, note = f"{task.kind}@{result.machine or 'machine'}", f"task-{task.id}"
    text = "".join(f"- {' '.join(line.split())}\n" for line in result.remember[:_MOST])
    with run.locked():
        if (source, note) not in map(inbox.note_of, inbox.waiting(inbox.folder(run.vault))):
            capture = Capture(source, text, origin=f"task {task.id}", note=note, captured=run.now)
            harvest.file(run, harvest.owner(run, repo).claiming(capture))
