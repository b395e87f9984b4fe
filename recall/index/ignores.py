"""The files that decide what git ignores."""

from __future__ import annotations

import os

from recall import paths
from recall.git import queries
from recall.git.repo import Repo


def rule_files(repo: Repo) -> list[str]:
    """The files beside `.gitignore` that hold ignore rules or name one, present or not."""
    xdg = os.environ.get("XDG_CONFIG_HOME") or os.path.join(paths.home(), ".config")
    found = [
        os.path.join(repo.common_dir, "info", "exclude"),
        os.path.join(repo.git_dir, "config.worktree"),
        os.environ.get("GIT_CONFIG_GLOBAL") or os.path.join(paths.home(), ".gitconfig"),
        os.path.join(xdg, "git", "config"),
        os.path.join(xdg, "git", "ignore"),
    ]
    for place, key, value in queries.settings(repo.top):
        if place.startswith("file:"):
            found.append(place.removeprefix("file:"))
        if key == "core.excludesfile" and value:
            found.append(os.path.expanduser(value))
    return [os.path.join(repo.top, path) for path in dict.fromkeys(found) if path != os.devnull]
