"""Run a program unattended. It and its children end at a time limit, or when recall dies."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from recall import limits, programs
from recall.errors import RecallError

LATE, STOPPED, FLOODED = "late", "stopped", "flooded"

_GRACE_SECONDS = 2
# Kills the program's process group when stdin closes, which happens however recall dies. TERM comes
# first, so that an agent can end the commands that it started in other groups.
_WATCHER = f"""read group && ! read released && kill -TERM "-$group" &&
sleep {_GRACE_SECONDS} && kill -KILL "-$group"
"""


class NotStarted(RecallError):
    """The program is missing, or cannot be run."""


class Ended(NamedTuple):
    """`cut` says why we ended the program, if we did. A signal gives a negative `status`."""

    status: int
    out: str
    err: str
    cut: str


def run(
    command: Sequence[str],
    stdin: str,
    *,
    folder: str,
    env: Mapping[str, str] | None,
    seconds: float,
    stop: Callable[[], bool] = bool,
) -> Ended:
    """Run `command` to its end. `stop` is asked once a second whether to end it early."""
    # Not pipes: a pipe stays open for as long as any child of the program lives.
    with TemporaryFile() as out, TemporaryFile() as err, _watcher() as watch:
        try:
            child = subprocess.Popen(
                programs.command(command), cwd=folder, env=env, start_new_session=True,
                stdin=subprocess.PIPE, stdout=out, stderr=err,
            )  # fmt: skip
        except (OSError, ValueError):
            raise NotStarted(
                f"{command[0]} cannot be started; install it, or add it to PATH"
            ) from None
        try:
            watch(child.pid)
            threading.Thread(target=_feed, args=(child.stdin, stdin), daemon=True).start()
            cut = _wait(child, seconds, stop, (out, err))
        finally:
            _end(child)
        return Ended(child.returncode, _text(out), _text(err), cut)


@contextmanager
def _watcher() -> Iterator[Callable[[int], object]]:
    if sys.platform == "win32":
        yield lambda group: None
        return
    null = subprocess.DEVNULL
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER], bufsize=0, cwd="/", env={"PATH": os.defpath},
        stdin=subprocess.PIPE, stdout=null, stderr=null, start_new_session=True,
    ) as watcher:  # fmt: skip
        assert watcher.stdin
        pipe = watcher.stdin
        try:
            yield lambda group: pipe.write(b"%d\n" % group)
        finally:
            watcher.kill()


def _feed(pipe: IO[bytes], text: str) -> None:
    with suppress(OSError), pipe:
        pipe.write(text.encode(errors="replace"))


def _wait(
    child: subprocess.Popen[bytes],
    seconds: float,
    stop: Callable[[], bool],
    outputs: Sequence[IO[bytes]],
) -> str:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            child.wait(min(left, 1))
            return ""
        if any(os.fstat(file.fileno()).st_size > limits.OUTPUT_BYTES for file in outputs):
            return FLOODED
        if stop():
            return STOPPED
    return LATE


def _end(child: subprocess.Popen[bytes]) -> None:
    """End the program together with whatever it started."""
    if sys.platform == "win32":
        if child.poll() is None:
            with suppress(OSError):
                line = programs.command(["taskkill", "/F", "/T", "/PID", str(child.pid)])
                subprocess.run(line, capture_output=True, check=False)
            child.kill()
    else:
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(child.pid, signal.SIGTERM)
            child.wait(_GRACE_SECONDS)
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(limits.OUTPUT_BYTES).decode(errors="replace")
