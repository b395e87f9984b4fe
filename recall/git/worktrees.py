"""The work trees of one clone, found without starting git."""

import os
from glob import escape, glob

from recall import files, limits, paths
from recall.git import repo as repos
from recall.git.repo import Repo


def tops(repo: Repo) -> list[str]:
    """This work tree, the main one, and each linked one that is still there."""
    found = [repo.top, repo.main or repo.top]
    for pointer in sorted(glob(os.path.join(escape(repo.common_dir), "worktrees", "*", "gitdir"))):
        named = paths.decoded(files.read(pointer, limit=limits.SETTINGS_BYTES) or b"").rstrip("\n")
        other = repos.find(os.path.dirname(os.path.join(os.path.dirname(pointer), named)))
        if other and other.common_dir == repo.common_dir:
            found.append(other.top)
    return list(dict.fromkeys(found))
