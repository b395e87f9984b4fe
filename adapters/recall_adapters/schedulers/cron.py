"""The user's crontab. recall's lines end in a comment, and every other byte stays."""

import re
import shlex
import shutil
from collections.abc import Sequence

from recall import backups
from recall.errors import Refused
from recall.files import FileChange
from recall_adapters.schedulers.job import CYCLE_MINUTE, NAMES, Job, JobEdit, call, require

PLACE = "crontab"

_OURS = re.compile(rb"(?m)^.* # recall-job:(%b)[ \t]*(?:\n|\Z)" % "|".join(NAMES).encode())
_LONGEST_COMMAND = 990
"""Vixie cron reads about 1,000 bytes of a command, and some versions drop the rest silently."""


def plan(jobs: Sequence[Job]) -> list[JobEdit]:
    new = {job.name: _line(job) for job in jobs}
    old = _lines(_table())
    return [JobEdit(n, FileChange(PLACE, old.get(n), new.get(n))) for n in NAMES if n in old | new]


def apply(edits: Sequence[JobEdit], jobs: Sequence[Job]) -> None:
    if not any(edit.change.differs for edit in edits):
        return
    if table := _table():
        backups.save(PLACE, table)
    others = _OURS.sub(b"", table)
    others += b"\n" if others and not others.endswith(b"\n") else b""
    require(call("crontab", "-", stdin=others + b"".join(e.change.new or b"" for e in edits)))


def states() -> dict[str, bool]:
    return {name: not line.lstrip().startswith(b"#") for name, line in _lines(_table()).items()}


def _table() -> bytes:
    """A table that could not be read must not pass for an empty one, or it would be replaced."""
    if not shutil.which("crontab"):
        return b""  # Installing then fails at the write, while removing has nothing to do.
    listed = call("env", "LC_ALL=C", "crontab", "-l")
    if listed.returncode == 1 and re.search(rb"no crontab for|open '.*': No such f", listed.stderr):
        return b""
    require(listed)
    return listed.stdout


def _lines(table: bytes) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for line in _OURS.finditer(table):
        found[line[1].decode()] = found.get(line[1].decode(), b"") + line[0]
    return found


def _line(job: Job) -> bytes:
    minute = f"*/{job.minutes}" if job.minutes < 60 else CYCLE_MINUTE
    words = [*(f"{name}={_quoted(v)}" for name, v in job.env.items()), *map(_quoted, job.command)]
    command = f"{' '.join(words)} >>{_quoted(job.log)} 2>&1 # recall-job:{job.name}"
    if len(command.encode()) > _LONGEST_COMMAND:
        raise Refused(
            f"the {job.name} job's line is too long for cron; run the command with a shorter PATH"
        )
    return f"{f'{minute} * * * *' if job.minutes else '@reboot'} {command}\n".encode()


def _quoted(text: str) -> str:
    """Crons differ on `%` and on two backslashes in a row, so this reads alike in all of them.

    `\\%` stands outside the quotes, where the shell drops a backslash that cron has left.
    """
    pieces = re.findall(r"%|[^%\\]*\\|[^%\\]+", text)
    return "".join("\\%" if piece == "%" else shlex.quote(piece) for piece in pieces) or "''"
