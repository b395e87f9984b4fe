"""Regular expressions under a time limit, since they come from repos that may be hostile."""

import re
import signal
import sys

SECONDS = 0.25
"""Of processor time, so that a busy machine does not make a sound pattern look slow."""

_CHILD_START_SECONDS = 2
_CHILD = (
    "import json, re, sys\n"
    "pattern, text = json.load(sys.stdin)\n"
    "found = re.search(pattern, text, re.MULTILINE)\n"
    "print(found.start() if found else -1)"
)


class BadPattern(Exception):
    """The pattern is not valid, or ran out of time. The message says which."""


def find(pattern: str, text: str) -> int:
    """Where `pattern` first matches, or -1. `^` and `$` match at each line."""
    if sys.platform == "win32":
        return _find_in_child(pattern, text)
    try:
        previous = signal.signal(signal.SIGVTALRM, _give_up)
    except ValueError:  # A thread gets no signals.
        return _find_in_child(pattern, text)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
        try:
            found = _compiled(pattern).search(text)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    return found.start() if found else -1


def check(pattern: str) -> None:
    """Raise BadPattern for a pattern that is not valid, or that a short text can make slow."""
    _compiled(pattern)
    words = re.findall(r"\w+|[^\w\\()[\]*+?{}|^$]", re.sub(r"\\[a-zA-Z]", "", pattern))
    units = dict.fromkeys([*words[:20], "a", "0", " ", "a "])
    opening = re.match(r"\^?([\w =:-]*)", pattern)
    starts = dict.fromkeys(("", opening[1] if opening else ""))
    find(pattern, "\n".join(f"{start}{unit * 40}\0" for start in starts for unit in units))


def _compiled(pattern: str) -> re.Pattern[str]:
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(pattern, re.MULTILINE)
    except (re.error, RecursionError, OverflowError, ValueError) as error:
        raise BadPattern(
            f"is not a regular expression ({error}); escape it with backslashes"
        ) from None


def _give_up(*_: object) -> None:
    raise _too_slow()


def _too_slow() -> BadPattern:
    return BadPattern("takes too long to match; avoid a repeat inside a repeat, as in (a+)+")


def _find_in_child(pattern: str, text: str) -> int:
    import json
    import subprocess

    _compiled(pattern)
    try:
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _CHILD],
            input=json.dumps([pattern, text]).encode(),
            capture_output=True,
            timeout=SECONDS + _CHILD_START_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError:
        raise _too_slow() from None
    return int(done.stdout)
