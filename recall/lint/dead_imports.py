"""`@path` imports of files that are not there. Clients skip them in silence."""

import os
import posixpath
import re
from collections.abc import Iterator

from recall import markdown, paths
from recall.finding import Finding
from recall.git.history import History
from recall.instructions import discover, imports

CODE = "dead-import"

# Not from the home folder or the root, which differ by machine, and no glob or placeholder.
_PATH = re.compile(r"(?![/~])([\w./@+-]*\w)(?:#[\w-]*)?[.,;:!?)*_]*")
_RELATIVE_ONLY = re.compile(r"(?:^|/)(?:(?:CLAUDE|GEMINI)[\w.]*$|\.claude/)")
"""Files whose client looks for an import only beside them. Other files may mean the repo's top."""


def find(history: History, name: str, text: str) -> Iterator[Finding]:
    for written in imports.named(text):
        if (path := _PATH.fullmatch(written)) and (problem := _problem(history, name, path[1])):
            lines = enumerate(markdown.without_fences(text.split("\n")), 1)
            line = next((number for number, line in lines if f"@{written}" in line.split()), 1)
            message = f"the import `@{path[1]}` {problem}"
            yield Finding(os.path.join(history.top, name), line, CODE, message)


def _problem(history: History, name: str, path: str) -> str:
    top, folder = history.top, posixpath.dirname(name)
    target = posixpath.normpath(posixpath.join(folder, path))
    if _may_be_there(top, target):
        return ""
    for start in (discover.governed_folder(name), ""):
        if _may_be_there(top, meant := posixpath.normpath(posixpath.join(start, path))):
            if not _RELATIVE_ONLY.search(name) or not _is_file_name(top, path, meant):
                return ""
            return f"is looked for beside this file; write `@{posixpath.relpath(meant, folder)}`"
    if not _is_file_name(top, path, target) and not ("." in path and target in history.removed):
        return ""
    if history.ignores(target):  # Each clone makes its own.
        return ""
    if target in history.removed and (moved := history.renamed(target)):
        return f"was renamed; write `@{posixpath.relpath(moved, folder or '.')}`"
    return f"names no file: {target} does not exist; correct or remove it"


def _may_be_there(top: str, name: str) -> bool:
    path = os.path.join(top, name)
    return not paths.stays_in_tree(path, top) or os.path.exists(path)


def _is_file_name(top: str, path: str, target: str) -> bool:
    """Whether it is surely a file, and no package, decorator or person."""
    if path.startswith(("./", "../")) or discover.is_text(path):
        return True
    in_a_folder = "/" in path and os.path.isdir(os.path.join(top, posixpath.dirname(target)))
    return in_a_folder and bool(re.search(r"\w\.[a-z]+$", path))
