"""`schedule`: have the system run harvest and the cycle, and on request the daemon."""

import json
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

from recall import __version__, extras, files, locations, machine, manifest
from recall.errors import BadFile, UsageError
from recall.tasks import queue
from recall_adapters import agents, schedulers
from recall_adapters.headless import one_prompt
from recall_adapters.schedulers.job import CYCLE, DAEMON, MINUTES, NAMES, Job, JobEdit
from recall_adapters.settings import launcher
from recall_workflows.install import schedule_logs
from recall_workflows.install.report import UPDATE, Step
from recall_workflows.install.upgrade_agents import is_this_program

VERSION = 1
ACTIVE, INACTIVE, BROKEN, OVERDUE, MISSING, ELSEWHERE = (
    "active", "inactive", "broken", "overdue", "missing", "elsewhere",
)  # fmt: skip

# These say where things are. No other variable is copied, as it might hold a secret.
_PLACES = (
    "RECALL_HOME", "RECALL_CONFIG_DIR", "XDG_DATA_HOME", "CLAUDE_WORK_CONFIG_DIR",
    "CLAUDE_WORK_TREE",
)  # fmt: skip
_RUNS_MISSED_BEFORE_OVERDUE = 3


class ScheduleRecord(NamedTuple):
    """What was asked for. It is saved before the jobs are, and `started` once they all run."""

    scheduler: str
    jobs: list[str]
    program: list[str]
    env: dict[str, str]
    vault: str
    release: str
    started: bool = False


class JobStatus(NamedTuple):
    """`last_run` is in seconds since 1970, and `last_said` the last line of the job's log."""

    job: str
    state: str
    scheduler: str
    minutes: int
    log: str
    last_run: float | None
    last_said: str


def install(
    scheduler: str | None = None, *, daemon: bool = False, dry_run: bool = False
) -> tuple[list[JobEdit], list[str]]:
    """Returns the edits, and warnings. A daemon that was installed before stays."""
    if daemon:
        extras.require("tasks", "dbos")
    with nullcontext() if dry_run else manifest.locked():
        before, vault = load(), locations.personal_vault()
        daemon = daemon or bool(before and DAEMON in before.jobs)
        chosen = scheduler or (before.scheduler if before and before.started else None)
        left_out = {CYCLE: not machine.runs_cycle(), DAEMON: not daemon}
        names = [name for name in NAMES if not left_out.get(name)]
        chosen = chosen or schedulers.detect()
        env = _environment(daemon)
        wanted = ScheduleRecord(chosen, names, launcher.command(), env, vault, __version__)
        edits = _change(before, wanted, dry_run)
    warnings = machine.doubts(vault)
    if before and before.vault != vault:
        warnings.append(f"the jobs served {before.vault}, and serve {vault} from now on")
    if left_out[CYCLE]:
        warnings.append(f"the cycle is not scheduled here, as {machine.cycle_runner()} runs it")
    if daemon and chosen == "cron":
        warnings.append("cron starts the daemon at the next boot; until then, run `recall daemon`")
    return edits, warnings


def remove(scheduler: str | None = None, *, dry_run: bool = False) -> list[JobEdit]:
    with nullcontext() if dry_run else manifest.locked():
        data = files.read(_record_path())
        try:
            before = load()
        except BadFile:
            before = None
        name = scheduler or _scheduler_in_use(before)
        edits = schedulers.BY_NAME[name].plan([]) if name else []
        if not dry_run and edits:
            schedulers.BY_NAME[name].apply(edits, [])
        if not dry_run and data is not None and (before is None or before.scheduler == name):
            files.remove(_record_path(), data)
    return edits


def status() -> list[JobStatus]:
    before = load()
    name = _scheduler_in_use(before)
    running = schedulers.BY_NAME[name].states() if name else {}
    if name == "cron" and running.get(DAEMON):  # cron starts it, and does not keep it running.
        running[DAEMON] = queue.daemon_runs()
    gone = before is not None and not shutil.which(before.program[0])
    found = []
    for job in NAMES:
        log, minutes = schedule_logs.path(job), MINUTES[job]
        last_run = os.path.getmtime(log) if os.path.isfile(log) else None
        since = max(last_run or 0, os.path.getmtime(_record_path()) if before else time.time())
        late = minutes and time.time() - since > _RUNS_MISSED_BEFORE_OVERDUE * minutes * 60
        if job in running:
            state = (
                BROKEN if gone else INACTIVE if not running[job] else OVERDUE if late else ACTIVE
            )
        else:
            state = ELSEWHERE if job == CYCLE and not machine.runs_cycle() else MISSING
        said = schedule_logs.last_line(job)
        found.append(JobStatus(job, state, name, minutes, log, last_run, said))
    return found


def repoint(warnings: list[str], dry_run: bool) -> list[Step]:
    """For `upgrade`: point this vault's existing jobs at this program."""
    if (before := load()) is None:
        return []
    named = "RECALL_HOME" in before.env or os.environ.get("RECALL_HOME")
    if named and before.vault != locations.personal_vault():
        warnings.append(f"the scheduled jobs serve {before.vault}, and were left alone")
        return []
    program = before.program if is_this_program(before.program[0]) else launcher.command()
    old_daemon = DAEMON in before.jobs and before.release != __version__
    if program == before.program and before.started and not old_daemon:
        return []
    if old_daemon and before.scheduler == "cron":
        warnings.append("cron restarts nothing; stop `recall daemon`, and start it again")
        old_daemon = False
    there = schedulers.BY_NAME[before.scheduler].states()
    jobs = [job for job in before.jobs if job in there]
    wanted = before._replace(program=program, jobs=jobs, release=__version__)
    return [
        Step("schedule", UPDATE, edit.change.path, (f"{edit.job} job",))
        for edit in _change(before, wanted, dry_run)
        if edit.change.differs or (old_daemon and edit.job == DAEMON)
    ]


def load() -> ScheduleRecord | None:
    if (data := files.read(_record_path())) is None:
        return None
    try:
        stored = json.loads(data)
        if stored["version"] > VERSION:
            raise BadFile(_record_path(), 1, "a newer recall wrote this file; upgrade recall")
        found = ScheduleRecord(*(stored[name] for name in ScheduleRecord._fields))
        texts = (found.program[0], *found.program, *found.env.values(), found.vault)
        known = found.scheduler in schedulers.BY_NAME and set(found.jobs) <= set(NAMES)
        if known and all(isinstance(text, str) for text in texts):
            return found
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        pass
    cause = "not readable; run `recall schedule remove`, then `recall schedule install`"
    raise BadFile(_record_path(), 1, cause)


def _change(before: ScheduleRecord | None, wanted: ScheduleRecord, dry_run: bool) -> list[JobEdit]:
    jobs = [Job(n, (*wanted.program, n), wanted.env, schedule_logs.path(n)) for n in wanted.jobs]
    for job in jobs:
        job.require_plain()
    scheduler = schedulers.BY_NAME[wanted.scheduler]
    former = schedulers.BY_NAME[before.scheduler] if before else scheduler
    edits, leaving = scheduler.plan(jobs), [] if former is scheduler else former.plan([])
    if dry_run:
        return leaving + edits
    if leaving:
        former.apply(leaving, [])
    files.make_folder(os.path.dirname(schedule_logs.path(CYCLE)), private=True)
    same = before == wanted._replace(started=True) and not any(e.change.differs for e in edits)
    if not same or not all(scheduler.states().values()):
        _save(wanted._replace(started=False))
        scheduler.apply(edits, jobs)
        _save(wanted._replace(started=True))
    return leaving + edits


def _scheduler_in_use(before: ScheduleRecord | None) -> str:
    """Jobs can outlive their record."""
    try:
        return before.scheduler if before else schedulers.detect()
    except UsageError:
        return ""


def _environment(daemon: bool) -> dict[str, str]:
    """A scheduler starts a job with a bare PATH, and without the variables of the user's shell."""
    names = {*_PLACES, *(agent.folder_variable for agent in agents.every())}
    env = {
        name: os.path.abspath(os.path.expanduser(value))
        for name in sorted(names)
        if (value := os.environ.get(name))
    }
    if os.environ.get(machine.VARIABLE):
        env[machine.VARIABLE] = machine.name()
    folders: Sequence[str] = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    if not daemon:  # Its tasks may need any program, while the timed jobs need only these.
        programs = ("recall", "git", "node", *(c.command[0] for c in one_prompt.CLIENTS.values()))
        folders = [f for f in folders if any(shutil.which(name, path=f) for name in programs)]
    return env | {"PATH": os.pathsep.join(dict.fromkeys([*folders, "/usr/bin", "/bin"]))}


def _save(installed: ScheduleRecord) -> None:
    text = json.dumps({"version": VERSION, **installed._asdict()}, indent=1)
    files.write(_record_path(), f"{text}\n".encode(), mode=0o600)


def is_installed() -> bool:
    """By the record alone, so that it calls no scheduler."""
    return os.path.exists(_record_path())


def _record_path() -> str:
    return os.path.join(locations.data_folder(), "schedule.json")
