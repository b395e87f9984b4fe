"""What is kept of a task's output: its start and end, with no secret that this machine knows."""

import os
import re

from recall.secrets import surface
from recall.tasks.task import TaskResult

MAX_CHARACTERS = 64 * 1024
UNCHECKED = "the check for stored secrets was skipped, as the store is locked"

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSW|CREDENTIAL|PASSPHRASE", re.IGNORECASE)
_SHORTEST_SECRET = 8
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def of(result: TaskResult) -> TaskResult:
    """Mask and shorten a result. Both machines do so, as each may know secrets the other lacks."""
    if not (result.output or result.errors or result.remember):
        return result
    stored = surface.load()
    variables = {
        f"${name}": value
        for name, value in os.environ.items()
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET and not os.path.isabs(value)
    }
    known = stored._replace(values=stored.values | variables)

    def kept(text: str) -> str:
        text = re.sub("[\0\ud800-\udfff]", "\ufffd", _TERMINAL_CODE.sub("", text))
        # Scanning is slow, so most of a long text goes first. The final cut follows the masking.
        return _shortened(known.masked(_shortened(text, 8 * MAX_CHARACTERS)), MAX_CHARACTERS)

    return result.noting(UNCHECKED if stored.warnings else "")._replace(
        output=kept(result.output),
        errors=kept(result.errors),
        remember=tuple(map(kept, result.remember)),
    )


def _shortened(text: str, limit: int) -> str:
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]}\n[... cut ...]\n{text[-half:]}"
