"""Run a program on a pseudo-terminal, as a person's shell would."""

import os
import select
import subprocess
from contextlib import suppress

from support import need


def on_terminal(box, *command, env=None, keys="", columns=200, piped=(), killed_at=None):
    """All that reaches the screen. `keys` are typed ahead; `piped` streams go elsewhere.

    Once the screen shows the text `killed_at`, the command is killed.
    """
    need(hasattr(os, "openpty"), "a terminal")
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    name = os.ttyname(theirs)
    process = subprocess.Popen(
        command,
        cwd=box.repo,
        env=box.env | {"TERM": "xterm"} | (env or {}),
        start_new_session=True,
        preexec_fn=lambda: os.close(os.open(name, os.O_RDWR)),  # Makes it the controlling one.
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        | dict.fromkeys(piped, subprocess.DEVNULL),
    )
    os.close(theirs)
    shown = b""
    try:
        os.write(ours, keys.encode())
        with suppress(OSError):  # How Linux says that the other end has closed.
            while select.select([ours], [], [], 120)[0] and (more := os.read(ours, 65536)):
                shown += more
                if killed_at and killed_at.encode() in shown:
                    process.kill()
        process.wait(10)
    finally:
        process.kill()
        os.close(ours)
    return shown.decode().replace("\r\n", "\n")
