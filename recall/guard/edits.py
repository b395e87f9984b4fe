"""Which files a tool call would change, and the text that it would add to each."""

from __future__ import annotations

import os

from recall import files
from recall.errors import RecallError
from recall.record import Record

_LARGEST_COMPARED = 8 * 1024 * 1024
_PATCH_HEADS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class FileEdit(Record):
    """`new` takes the place of `old` in the file at `path`. None stands for the whole file.

    A `fragment` may start and end inside a line. `removes` also covers a folder's contents.
    """

    path: str
    new: str = ""
    old: str | None = ""
    fragment: bool = False
    removes: bool = False

    def added(self) -> str:
        """The lines that are new, each run of them set apart by an empty line."""
        before, after = _content(self.path) if self.old is None else self.old, self.new
        if self.fragment and before and before in (whole := _content(self.path)):
            grown = whole.count(before) * len(after)
            if grown < _LARGEST_COMPARED:
                before, after = whole, whole.replace(before, after)
        left: dict[str, int] = {}
        for line in before.splitlines():
            left[line] = left.get(line, 0) + 1
        lines: list[str] = []
        for line in after.splitlines():
            left[line] = left.get(line, 0) - 1
            if left[line] < 0:
                lines.append(line)
            elif lines and lines[-1]:
                lines.append("")
        return "\n".join(lines)


def in_patch(patch: str, folder: str) -> list[FileEdit]:
    """The edits of a patch in the format of Codex's `apply_patch`."""
    parts: list[tuple[str, list[str], list[str]]] = []
    for line in patch.split("\n"):
        if line.lstrip().startswith(_PATCH_HEADS):
            parts.append((line.partition(": ")[2].strip(), [], []))
        elif parts and line.startswith(("+", "-")):
            _, new, old = parts[-1]
            (new if line[0] == "+" else old).append(line[1:])
    return [
        FileEdit(os.path.normpath(os.path.join(folder, name)), "\n".join(new), "\n".join(old))
        for name, new, old in parts
    ]


def in_diff(diff: str, folder: str) -> list[FileEdit]:
    """The edits of a unified diff."""
    lines, patch = diff.split("\n"), []
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        is_old = line.startswith("--- ") and after.startswith("+++ ")
        if is_old or (line.startswith("+++ ") and before.startswith("--- ")):
            name = line[4:].partition("\t")[0].strip().strip('"')
            if name != "/dev/null":
                patch.append(_PATCH_HEADS[1] + name.removeprefix("a/" if is_old else "b/"))
        elif line.startswith(("+", "-")):
            patch.append(line)
    return in_patch("\n".join(patch), folder)


def _content(path: str) -> str:
    try:
        return files.decode(files.read(path, limit=_LARGEST_COMPARED), lenient=True)
    except (RecallError, ValueError):
        return ""
