"""A scheduled job, and what every scheduler needs to install one."""

import subprocess
from typing import NamedTuple

from recall import backups, files
from recall.errors import Refused, StorageError
from recall.files import FileChange

HARVEST, CYCLE, DAEMON = NAMES = ("harvest", "cycle", "daemon")
MINUTES = {HARVEST: 15, CYCLE: 60, DAEMON: 0}
"""The time between runs. 0 is a service, which stays running."""
CYCLE_MINUTE = 7
"""The cycle starts after a harvest has ended, not with one."""
MARK = "Written by `recall schedule install`, which also replaces any edit."

_WAIT_SECONDS = 120


class Job(NamedTuple):
    name: str
    command: tuple[str, ...]
    env: dict[str, str]
    log: str

    @property
    def minutes(self) -> int:
        return MINUTES[self.name]

    def require_plain(self) -> None:
        """No scheduler's format can hold a line break, or bytes that are not text."""
        for text in (*self.command, *self.env.values(), self.log):
            if any(c < " " or c == "\x7f" or "\ud800" <= c <= "\udfff" for c in text):
                raise Refused(f"a scheduled job cannot name {text!a}; move it to a plainer path")


class JobEdit(NamedTuple):
    """The change to a job's file, or to its line in the crontab."""

    job: str
    change: FileChange

    def write(self) -> None:
        if self.change.old is not None and self.change.differs:
            backups.save(self.change.path, self.change.old)
        self.change.apply()


def file_edits(name: str, path: str, new: bytes | None) -> list[JobEdit]:
    """The change to a job's file. Someone else's file of that name is never changed."""
    old = files.read(path)
    if old is not None and MARK.encode() not in old:
        if new is None:
            return []
        raise Refused(f"recall did not write {path}; move it away, and run the command again")
    # launchd refuses a file that a group may write.
    return [] if old is None and new is None else [JobEdit(name, FileChange(path, old, new, 0o644))]


def call(*command: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run a scheduler's program. One that is missing or hangs fails like any other."""
    try:
        return subprocess.run(
            command, input=stdin, capture_output=True, timeout=_WAIT_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = error.strerror if isinstance(error, OSError) else "it gave no answer"
        return subprocess.CompletedProcess(command, 127, b"", str(cause).encode())


def require(done: subprocess.CompletedProcess[bytes]) -> None:
    if done.returncode:
        cause = " ".join(done.stderr.decode(errors="replace").split()) or f"exit {done.returncode}"
        raise StorageError(
            f"`{' '.join(done.args)}` failed: {cause}; remove that cause and run the command again,"
            " or choose another --scheduler"
        )
