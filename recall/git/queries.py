"""Named questions to git. Names are relative to the folder given, with `/` between their parts."""

import os
import re
from collections.abc import Iterable, Iterator

from recall import paths
from recall.git.repo import Repo
from recall.git.run import GitFailed, git, names, start

LINK, SUBMODULE = "120000", "160000"
"""The modes of such entries in a tree or in git's index."""
_FATAL = 128


def tracked(folder: str, *patterns: str) -> list[str]:
    return names(start(folder, "ls-files", "-z", "--", *patterns)())


def untracked(folder: str, *patterns: str) -> list[str]:
    """The files that `git add` would add."""
    return names(git(folder, "ls-files", "-z", "--others", "--exclude-standard", "--", *patterns))


def deleted(folder: str) -> list[str]:
    return names(git(folder, "ls-files", "-z", "--deleted"))


def skipped(folder: str) -> list[str]:
    """The tracked files that git does not check out here."""
    rows = names(git(folder, "ls-files", "-z", "-t"))
    return [row[2:] for row in rows if row.startswith("S ")]


def is_cone(folder: str) -> bool:
    """Whether a sparse checkout is given by folders, and not by patterns."""
    return b"true" in git(folder, "config", "--bool", "core.sparseCheckoutCone", allow=(0, 1))


def tracked_though_ignored(folder: str, *patterns: str) -> list[str]:
    return names(git(folder, "ls-files", "-z", "-ci", "--exclude-standard", "--", *patterns))


def is_tracked(path: str) -> bool:
    """Whether any repository tracks the file that `path` leads to."""
    folder, name = os.path.split(os.path.realpath(path))
    query = ("ls-files", "--", f":(literal){name}")
    return os.path.isdir(folder) and bool(git(folder, *query, allow=(0, _FATAL)))


def staged(
    folder: str, *patterns: str, index_file: str | None = None
) -> Iterator[tuple[str, str, str, str]]:
    """The name, mode, blob and merge stage of each entry in git's index."""
    listing = git(folder, "ls-files", "--stage", "-z", "--", *patterns, index_file=index_file)
    for row in names(listing):
        head, _, name = row.partition("\t")
        mode, blob, stage = head.split()
        yield name, mode, blob, stage


def ignore_rules(folder: str, asked: Iterable[str]) -> dict[str, str]:
    """Each of `asked` that an ignore rule matches, tracked or not, with the file of that rule."""
    # The `./` keeps a name that starts with a colon from being read as a pathspec's magic.
    stdin = b"".join(os.fsencode(f"./{name}\0") for name in asked)
    options = ("--no-index", "--verbose", "--stdin", "-z")
    fields = iter(names(git(folder, "check-ignore", *options, stdin=stdin, allow=(0, 1))))
    return {
        name.removeprefix("./"): source
        for source, _, pattern, name in zip(*[fields] * 4, strict=True)
        if not pattern.startswith("!")
    }


def is_ignored(folder: str, path: str) -> bool:
    """Whether `git add` would leave `path` out. A file in a submodule does not count."""
    return bool(git(folder, "check-ignore", "--", path, allow=(0, 1, _FATAL)))


def blobs(folder: str, ids: Iterable[str]) -> dict[str, bytes]:
    """The content of many objects, by one process. One that is missing is left out."""
    asked, found, at = list(ids), {}, 0
    try:
        output = git(folder, "cat-file", "--batch", stdin=_one_a_line(asked))
    except GitFailed:
        # In a partial clone, git stops at the first object that it would have to fetch.
        options = ("--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
        here = git(folder, "rev-list", *options, stdin=_one_a_line(asked)).decode().split()
        asked = sorted({*asked} & {*here})
        output = git(folder, "cat-file", "--batch", stdin=_one_a_line(asked))
    for blob in asked:
        start = output.index(b"\n", at) + 1
        size, at = output[at:start].split()[-1], start
        if size.isdigit():
            found[blob] = output[start : start + int(size)]
            at += int(size) + 1
    return found


def _one_a_line(ids: Iterable[str]) -> bytes:
    return "".join(f"{each}\n" for each in ids).encode()


def recent_versions(
    top: str, folders: Iterable[str], commits: int, others: Iterable[str] = ()
) -> list[tuple[str, bytes]]:
    """The files in `folders` as staged, as committed, and before and after recent commits.

    Those are the commits that lead to HEAD or to one of `others`, which every clone agrees on.
    """
    spec, heads = ("-z", "--", *folders), ("--full-history", "-m", "HEAD", *others)
    changes = ("--raw", "--no-abbrev", "--no-renames", "--format=", "--no-show-signature")
    listings = (
        git(top, "ls-files", "--stage", *spec),
        git(top, "ls-tree", "-r", "HEAD", *spec, allow=(0, _FATAL)),
        git(top, "log", f"-{commits}", *changes, *heads, *spec, allow=(0, _FATAL)),
    )
    name_of = {
        blob.decode(): paths.decoded(name)
        for fields, name in re.findall(rb"([^\t\0]+)[\t\0]([^\0]+)\0", b"".join(listings))
        for blob in re.findall(rb"[0-9a-f]{40,}", fields)
        if blob.strip(b"0")
    }
    return [(name_of[blob], data) for blob, data in blobs(top, name_of).items()]


def was_committed(folder: str, name: str) -> bool:
    """Whether a commit on any branch has held this file."""
    return bool(git(folder, "log", "--all", "-1", "--format=%h", "--", f":(literal){name}"))


def _settings(folder: str) -> list[tuple[str, str, str]]:
    """The origin, key and value of each setting in force."""
    fields = iter(names(git(folder, "config", "--list", "--show-origin", "-z")))
    pairs = zip(fields, fields, strict=False)
    return [(origin, *setting.partition("\n")[::2]) for origin, setting in pairs]


def set_local(folder: str, key: str, value: str) -> None:
    git(folder, "config", "--local", key, value)


def hooks_folder(top: str) -> str:
    return os.fsdecode(git(top, "rev-parse", "--git-path", "hooks")).removesuffix("\n")


def hooks_serve_every_repo(top: str) -> bool:
    """Whether the user's or the system's config names one folder of hooks for all repos."""
    query = ("config", "-z", "--show-scope", "--type=path", "--get", "core.hooksPath")
    scope, _, value = git(top, *query, allow=(0, 1)).partition(b"\0")
    return scope in (b"global", b"system") and os.path.isabs(value)


def ignore_files(repo: Repo) -> list[str]:
    """The files beside `.gitignore` that hold ignore rules or name one, present or not."""
    xdg = os.environ.get("XDG_CONFIG_HOME") or os.path.join(paths.home(), ".config")
    found = [
        os.path.join(repo.common_dir, "info", "exclude"),
        os.path.join(repo.git_dir, "config.worktree"),
        os.environ.get("GIT_CONFIG_GLOBAL") or os.path.join(paths.home(), ".gitconfig"),
        os.path.join(xdg, "git", "config"),
        os.path.join(xdg, "git", "ignore"),
    ]
    for place, key, value in _settings(repo.top):
        if place.startswith("file:"):
            found.append(place.removeprefix("file:"))
        if key == "core.excludesfile" and value:
            found.append(os.path.expanduser(value))
    return [os.path.join(repo.top, path) for path in dict.fromkeys(found) if path != os.devnull]
