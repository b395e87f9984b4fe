"""The work trees of one clone, found without starting git."""

from recall.git import repo as repos
from recall.git.repo import Repo


def tops(repo: Repo) -> list[str]:
    """This work tree, the main one, and each linked one that is still there."""
    found = [repo.top, repo.main or repo.top]
    for other in map(repos.find, sorted(repos.linked_trees(repo))):
        if other and other.common_dir == repo.common_dir:
            found.append(other.top)
    return list(dict.fromkeys(found))
