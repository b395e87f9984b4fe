"""The benchmark's new worktrees: each is of the indexed corpus, and has ten pages of its own."""

from __future__ import annotations

import copy
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

from . import corpus
from .scenes import Scenes
from .workspace import RECALL, BenchError, Sample, Workspace

_EDITED_PAGES = 10
_OWN_WORD = "unmerged0draft"


def first_search(scenes: Scenes, turn: int) -> Sample:
    return _search(scenes, turn, _new_worktree(scenes))


def read_only_search(scenes: Scenes, turn: int) -> Sample:
    """Nothing can be stored, so every call costs what the first does."""
    tree = _new_worktree(scenes)
    modes = {path: path.stat().st_mode for path in (tree.home, *tree.home.rglob("*"))}
    # In a user namespace with no mapping, even root is bound by a file's mode.
    unprivileged = ("unshare", "--user") if sys.platform != "win32" and not os.geteuid() else ()
    try:
        for path, mode in modes.items():
            path.chmod(mode & ~0o222)
        sample = _search(scenes, turn, tree, *unprivileged)
    finally:
        for path, mode in modes.items():
            path.chmod(mode)
    if set(tree.home.rglob("*")) - modes.keys():
        raise BenchError("the search could write in a HOME that was to be read-only")
    return sample


def _search(scenes: Scenes, turn: int, tree: Workspace, *prefix: str) -> Sample:
    sample = tree.run(*prefix, RECALL, "search", _OWN_WORD, *scenes.keywords(turn)[:2])
    if f">>{_OWN_WORD}<<" not in sample.out:
        raise BenchError("the search missed the worktree's own text")
    return sample


def _new_worktree(scenes: Scenes) -> Workspace:
    main = _indexed(scenes)
    tree = copy.copy(main)
    tree.repo = Path(tempfile.mkdtemp(dir=main.root))
    main.run("git", "worktree", "add", "--quiet", "--detach", str(tree.repo))
    pages = corpus.documents(tree.repo)
    for page in pages[:: max(1, len(pages) // _EDITED_PAGES)]:
        with page.open("a", encoding="utf-8") as file:
            file.write(f"\n\n# {_OWN_WORD}\n\n{_OWN_WORD} in {tree.repo.name}\n")
    return tree


@cache
def _indexed(scenes: Scenes) -> Workspace:
    space = scenes.copies("worktrees", 1)
    space.track()
    space.commit()
    space.recall("index")
    return space
