"""Running one task on this machine."""

import os
from collections.abc import Callable

from recall import locations, paths
from recall.errors import RecallError, Refused
from recall.git import repo as repos
from recall.secrets import passphrase
from recall.tasks import capabilities, policy
from recall.tasks import task as tasks
from recall.tasks.task import Task, TaskResult
from recall_adapters.headless import one_prompt, process
from recall_adapters.settings import launcher
from recall_workflows.claims import authorship, writing
from recall_workflows.tasks import kept, notes


def execute(task: Task, cancelled: Callable[[], bool]) -> TaskResult:
    """Run a task. An error is returned as a refused or failed result."""
    started = writing.now()
    try:
        result = _outcome(task, _run(task, policy.folder_for(task), cancelled))
    except (RecallError, OSError) as error:
        state = tasks.REFUSED if isinstance(error, Refused) else tasks.FAILED
        result = TaskResult(state, str(error))
    machine = authorship.machine_name()
    return result._replace(machine=machine, started=started, finished=writing.now())


def _run(task: Task, folder: str | None, stop: Callable[[], bool]) -> process.Ended:
    env = passphrase.environment_without("PGPASSWORD", "PWD", "OLDPWD")
    if task.kind in capabilities.UPKEEP:
        command, place = [*launcher.command(), task.kind], folder or paths.home()
        return process.run(command, "", folder=place, env=env, seconds=task.seconds, stop=stop)
    env.pop(locations.personal_config().text("embeddings.hosted_key_variable"), None)
    env[tasks.VARIABLE] = task.id
    if task.kind == "claude" and folder and (repo := repos.find(folder)):
        # A work repo is never sent to the personal account, nor the other way round.
        env["CLAUDE_CONFIG_DIR"] = locations.account_folder(repo)
        if env["CLAUDE_CONFIG_DIR"] == os.path.realpath(os.path.expanduser("~/.claude")):
            del env["CLAUDE_CONFIG_DIR"]
    return one_prompt.run(
        task.kind,
        task.prompt + (notes.INVITATION if "remember" in task.grants else ""),
        seconds=task.seconds,
        model=task.model,
        env=env,
        grants=capabilities.needed(task.kind, task.grants),
        folder=folder,
        stop=stop,
    )


def _outcome(task: Task, ended: process.Ended) -> TaskResult:
    upkeep = task.kind in capabilities.UPKEEP
    answer = ended.out if upkeep else one_prompt.answer_in(task.kind, ended.out)
    if ended.cut:
        state, note = {
            process.LATE: (tasks.TIMED_OUT, f"ended after {task.seconds} seconds"),
            process.STOPPED: (tasks.CANCELLED, "ended as it ran"),
            process.FLOODED: (tasks.FAILED, "ended, as it printed without end"),
        }[ended.cut]
    elif ended.status:
        state, note = tasks.FAILED, f"{task.kind} exited with {ended.status}"
    elif answer is None:
        state, note = tasks.FAILED, f"{task.kind} gave no answer"
    else:
        state, note = tasks.DONE, ""
    result = kept.of(TaskResult(state, note, ended.status, answer or ended.out, ended.err))
    may_remember = state == tasks.DONE and "remember" in task.grants
    return result._replace(remember=notes.in_answer(result.output)) if may_remember else result
