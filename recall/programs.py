"""Build a command line that starts the intended program on every system."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Sequence

_BATCH = (".bat", ".cmd")
_ENDINGS = (".com", ".exe", *_BATCH)
_CMD_SYNTAX = "&|<>^%\r\n"


def command(words: Sequence[str]) -> list[str]:
    """`words` as `subprocess` should get them. Raises OSError, as starting the program would.

    Windows looks in the current folder first, which may be an untrusted repo, and does not look
    for the `.cmd` files that npm installs. There the program is therefore named by its full path.
    """
    if sys.platform != "win32":
        return list(words)
    program, *args = words
    found = _on_path(program)
    # cmd.exe runs a batch file, and has no quoting that keeps every argument from its parser.
    if found.lower().endswith(_BATCH) and any(c in arg for arg in args for c in _CMD_SYNTAX):
        raise OSError(errno.EINVAL, "a .cmd file cannot be given & | < > ^ % or a line break")
    return [found, *args]


def _on_path(program: str) -> str:
    listed = (folder.strip('"') for folder in os.environ.get("PATH", "").split(os.pathsep))
    endings = ("",) if program.lower().endswith(_ENDINGS) else _ENDINGS
    for folder in [""] if os.path.dirname(program) else filter(os.path.isabs, listed):
        for ending in endings:
            if os.path.isfile(path := os.path.join(folder, program + ending)):
                return path
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), program)
