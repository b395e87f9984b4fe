"""What git knows of who wrote a file or a line. Where it knows nothing, nothing is returned."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from recall.git import run

_FORMAT = "--format=%h%x00%aN%x00%aI%x00%B%x00"
# A repo's own settings must start no program of theirs.
_LOG = ("log", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-color", _FORMAT)
_UNKNOWN_IS_FINE = (0, 128)


class Commit(NamedTuple):
    """`replaced` is the line that stood there before, where a line's history is asked for."""

    id: str
    author: str
    date: str
    message: str
    replaced: str = ""


def of_file(top: str, name: str) -> Commit | None:
    """The commit that added a file."""
    return _commit(_run(top, *_LOG, "-1", "--diff-filter=A", "--", f":(literal){name}"))


def of_text(top: str, name: str, text: str) -> Commit | None:
    """The commit that first put `text` into a file, which need not hold it any more."""
    return _commit(_run(top, *_LOG, "--reverse", f"-S{text}", "--", f":(literal){name}"))


def of_line(top: str, name: str, line: int, text: str) -> Commit | None:
    """The commit that gave a line of the work tree its present words."""
    blame = ("blame", "--porcelain", "--no-textconv", "-w", "-M", f"-L{line},{line}")
    blamed = _run(top, "-c", "core.quotePath=false", *blame, "--", name)
    found = re.match(r"(?s)(?!0{40})([0-9a-f]+) (\d+) .*?\nfilename ([^\n]+)", blamed)
    if not found:
        return None
    commit, then, name_then = found.groups()
    logged = _run(top, *_LOG, "-1", f"-L{then},{then}:{name_then}", commit)
    if not (known := _commit(logged)):
        return None
    hunks = logged.partition("\n@@")[2].split("\n")[1:]
    removed = [old[1:].strip() for old in hunks if old.startswith("-")]
    return known._replace(replaced="".join(get_close_matches(text, removed, n=1, cutoff=0.3)))


def _run(top: str, *args: str) -> str:
    return run.git(top, *args, allow=_UNKNOWN_IS_FINE).decode(errors="replace")


def _commit(output: str) -> Commit | None:
    if output.count("\0") < 4:
        return None
    short, author, date, message = output.split("\0")[:4]
    return Commit(short.strip(), author, date, message.strip())
