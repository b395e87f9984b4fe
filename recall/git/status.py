"""What differs from the last commit, and which files recent commits changed."""

from __future__ import annotations

from collections.abc import Callable

from recall.git import run

UNTRACKED = "?"
_FATAL = 128
_FIELDS_BEFORE_NAME = {"1": 8, "u": 10, UNTRACKED: 1}


def start(top: str) -> Callable[[], tuple[str, dict[str, tuple[str, str]]]]:
    """Start `git status`. The answer is HEAD's id, if any, and for each file that differs from it:
    how the work tree differs from git's index (`.` for not at all), and the blob in the index.
    """
    shape = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
    output = run.start(top, "status", *shape, "--untracked-files=all", "--ignore-submodules=all")

    def answer() -> tuple[str, dict[str, tuple[str, str]]]:
        head, found = "", {}
        for row in run.names(output()):
            if count := _FIELDS_BEFORE_NAME.get(row[0]):
                fields = row.split(" ", count)
                found[fields[-1]] = (fields[1][1], fields[7]) if row[0] == "1" else (UNTRACKED, "")
            elif row.startswith("# branch.oid ") and not row.endswith(")"):
                head = row.rpartition(" ")[2]
        return head, found

    return answer


def committed(top: str, *, after: str = "", since: float = 0) -> list[str]:
    """The files of the commits written `since` a time and `after` a commit, merges aside.

    With neither, those of the commits that no remote has.
    """
    others = ("--not", after) if after else () if since else ("--not", "--remotes")
    shape = ("-z", "--format=/%at", "--name-only", "--no-renames", "--no-merges", "-1000")
    found, is_new = dict[str, None](), False
    for field in run.names(run.git(top, "log", *shape, "HEAD", *others, "--", allow=(0, _FATAL))):
        if field.startswith("/"):
            is_new = int(field[1:] or 0) >= int(since)
        elif is_new:
            found[field.removeprefix("\n")] = None
    return list(found)
