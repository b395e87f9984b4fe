"""macOS's launch agents."""

import os
import plistlib
import time
from collections.abc import Sequence

from recall import paths
from recall_adapters.schedulers.job import MARK, NAMES, Job, JobEdit, call, file_edits, require

_TRIES = 10


def plan(jobs: Sequence[Job]) -> list[JobEdit]:
    wanted = {job.name: _plist(job) for job in jobs}
    return [edit for name in NAMES for edit in file_edits(name, _path(name), wanted.get(name))]


def apply(edits: Sequence[JobEdit], jobs: Sequence[Job]) -> None:
    """launchd keeps a job as it was loaded, so each is unloaded first."""
    domain = f"gui/{os.stat(paths.home()).st_uid}"
    for edit in edits:
        if edit.change.old is not None:
            call("launchctl", "bootout", domain, edit.change.path)
        edit.write()
        if edit.change.new is not None:
            call("launchctl", "enable", f"{domain}/{_label(edit.job)}")
            _load(domain, edit.change.path)


def _load(domain: str, path: str) -> None:
    """A job that was just unloaded may take a moment to end, and cannot be loaded until then."""
    for _ in range(_TRIES):
        if not (done := call("launchctl", "bootstrap", domain, path)).returncode:
            return
        time.sleep(0.5)
    require(done)


def states() -> dict[str, bool]:
    return {e.job: not call("launchctl", "list", _label(e.job)).returncode for e in plan([])}


def _label(name: str) -> str:
    return f"local.recall.{name}"


def _path(name: str) -> str:
    return os.path.join(paths.home(), "Library", "LaunchAgents", f"{_label(name)}.plist")


def _plist(job: Job) -> bytes:
    fields: dict[str, object] = {
        "Label": _label(job.name),
        "ProgramArguments": list(job.command),
        "EnvironmentVariables": job.env,
        "WorkingDirectory": paths.home(),
        "StandardOutPath": job.log,
        "StandardErrorPath": job.log,
    }
    if job.minutes:
        fields |= {"StartInterval": job.minutes * 60, "ProcessType": "Background"}
    else:
        fields |= {"RunAtLoad": True, "KeepAlive": {"SuccessfulExit": False}}
    return plistlib.dumps(fields).replace(b"<plist ", f"<!-- {MARK} -->\n<plist ".encode(), 1)
