"""The system's schedulers, behind one interface."""

import shutil
import sys
from collections.abc import Sequence
from typing import Protocol

from recall.errors import UsageError
from recall_adapters.schedulers import cron, launchd, systemd
from recall_adapters.schedulers.job import Job, JobEdit


class Scheduler(Protocol):
    def plan(self, jobs: Sequence[Job]) -> list[JobEdit]:
        """What makes `jobs` recall's only jobs. Nothing is written."""

    def apply(self, edits: Sequence[JobEdit], jobs: Sequence[Job]) -> None:
        """Make the edits, and see that every one of `jobs` is started."""

    def states(self) -> dict[str, bool]:
        """The jobs that are installed, and whether the scheduler runs each."""


BY_NAME: dict[str, Scheduler] = {"launchd": launchd, "systemd": systemd, "cron": cron}


def detect() -> str:
    if sys.platform == "darwin":
        return "launchd"
    if systemd.is_running():
        return "systemd"
    if shutil.which("crontab"):
        return "cron"
    raise UsageError(
        "found no launchd, systemd user session or crontab; have this system's scheduler run"
        " `recall harvest` every 15 minutes and `recall cycle` hourly"
    )
