"""What git ignores, and which files can change its mind."""

from __future__ import annotations

import os

from recall import paths
from recall.git import run
from recall.git.repo import Repo
from recall.index.sources import MARKDOWN


def ignored(top: str, names: list[str]) -> set[str]:
    """Those of `names` that an ignore rule matches, tracked or not."""
    # The `./` keeps a name that starts with a colon from being read as a pathspec's magic.
    asked = b"".join(b"./" + os.fsencode(name) + b"\0" for name in names)
    found = run.git(top, "check-ignore", "--no-index", "--stdin", "-z", stdin=asked, allow=(0, 1))
    return {name.removeprefix("./") for name in run.names(found)}


def tracked_anyway(top: str) -> list[str]:
    """Markdown files that match an ignore rule, which does not bind them as they are tracked."""
    patterns = [f":(icase)*{extension}" for extension in MARKDOWN]
    return run.names(run.git(top, "ls-files", "-z", "-ci", "--exclude-standard", "--", *patterns))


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
    fields = run.names(run.git(repo.top, "config", "--list", "--show-origin", "-z"))
    for place, setting in zip(fields[::2], fields[1::2], strict=False):
        if place.startswith("file:"):
            found.append(place.removeprefix("file:"))
        key, _, value = setting.partition("\n")
        if key == "core.excludesfile" and value:
            found.append(os.path.expanduser(value))
    return [os.path.join(repo.top, path) for path in dict.fromkeys(found) if path != os.devnull]
