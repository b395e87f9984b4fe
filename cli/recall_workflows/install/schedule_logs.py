"""The logs to which the scheduler appends each job's output."""

import os
from contextlib import suppress

from recall import files, locations
from recall.errors import RecallError
from recall_adapters.schedulers.job import NAMES

MAX_BYTES = 1024 * 1024


def path(job: str) -> str:
    return os.path.join(locations.data_folder(), "logs", f"{job}.log")


def last_line(job: str) -> str:
    data = files.read(path(job)) or files.read(f"{path(job)}.1") or b""
    return data[-2000:].decode(errors="replace").strip().rpartition("\n")[2]


def rotate() -> None:
    """Move the text of a full log to `.1`. The file itself stays, as its job may have it open."""
    for log in map(path, NAMES):
        with suppress(OSError, RecallError):  # No log is worth a failed harvest.
            if (status := os.stat(log)).st_size > MAX_BYTES:
                files.write(f"{log}.1", (files.read(log) or b"")[-2 * MAX_BYTES :], mode=0o600)
                os.truncate(log, 0)
                os.utime(log, ns=(status.st_atime_ns, status.st_mtime_ns))  # Its last run.
