"""Running a command on another machine through the system's ssh."""

import re
import shlex
import subprocess
from collections.abc import Sequence

from recall import locations, programs
from recall.errors import StorageError, UsageError

_SSH_FAILED = 255
# ssh keeps the first value that it is given, so no setting can switch these off.
_FIXED = ("BatchMode=yes", "StrictHostKeyChecking=yes", "ConnectTimeout=15")


class Unreachable(StorageError):
    """No answer came, so nothing is known about whether the command ran."""


def is_host(text: str) -> bool:
    return bool(re.fullmatch(r"(?:\w[\w.-]*@)?\w[\w.:-]*", text, re.ASCII))


def run(
    host: str, command: Sequence[str], *, stdin: bytes = b"", timeout: float = 120
) -> subprocess.CompletedProcess[bytes]:
    """Run `command` on `host`, each word kept whole. It never prompts, and checks the host key."""
    if not is_host(host):
        raise UsageError(f"`{host}` is not a host; give `name` or `user@name`, as ssh knows it")
    settings = locations.personal_config()
    options = settings.get("ssh.options")
    if not all(isinstance(option, str) for option in options):
        raise settings.fault("ssh.options", '`ssh.options` must list words, as in ["-p", "2222"]')
    fixed = [word for option in _FIXED for word in ("-o", option)]
    line = ["ssh", "-T", *fixed, *options, "--", host, shlex.join(command)]
    try:
        done = subprocess.run(
            programs.command(line), input=stdin, capture_output=True, timeout=timeout, check=False
        )
    except subprocess.TimeoutExpired:
        raise Unreachable(f"{host} gave no answer in {timeout:g} seconds; try again") from None
    except OSError as error:
        raise StorageError(
            f"cannot run ssh: {error.strerror}; install it or add it to PATH"
        ) from None
    if done.returncode == _SSH_FAILED:
        raise Unreachable(f"cannot reach {host}: {complaint(done)}; try `ssh {host}` yourself")
    return done


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    """The last line of a failed command's stderr, or else its exit status."""
    lines = done.stderr.decode(errors="replace").strip().splitlines()
    return lines[-1].rstrip(".") if lines else f"exit status {done.returncode}"
