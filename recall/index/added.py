"""The sources that plugins add. The index keeps the answer, so that a warm search loads none."""

import os
from collections.abc import Iterable

from recall.git.repo import Repo
from recall.index import watch
from recall.plugins import places, seams

Added = tuple[list[str], list[str], list[str]]
"""Globs inside the repo, absolute folders, and warnings."""


def ask(repo: Repo, now_ns: int) -> tuple[Added, dict[str, int]]:
    """What the plugins add, and the marks of the paths that this answer depends on."""
    folders = places.vault_folders(repo)
    marks = {path: watch.mark(path, now_ns) for path in places.import_folders(repo) + folders}
    if not places.any_exist(repo):
        return ([], [], []), marks
    from recall.plugins import trust

    watched = [trust.path_for(repo), *trust.covered(repo)] if os.path.isdir(folders[0]) else []
    plugins = seams.active(repo)
    watched += _below(folders[-1])
    for plugin in plugins:
        watched.append(plugin.path)
        if plugin.manifest and "sources" in plugin.manifest.adds:
            watched += _below(plugin.manifest.folder)
    for path in watched:
        marks.update(watch.through_links(path, now_ns))
    warnings: dict[str, None] = {}
    answers = seams.gather(plugins, "sources", _accepted, warnings=warnings, top=repo.top)
    named = [name for answer in answers for name in answer]
    globs = [name for name in named if not os.path.isabs(name)]
    return (globs, [os.path.realpath(n) for n in named if os.path.isabs(n)], [*warnings]), marks


def _below(start: str) -> list[str]:
    found = []
    for folder, folders, names in os.walk(start):
        folders[:] = [name for name in folders if name[0] != "." and name != "__pycache__"]
        found += [os.path.join(folder, name) for name in (*folders, *names)]
    return found


def _accepted(answer: Iterable[str | os.PathLike[str]]) -> list[str]:
    if isinstance(answer, str):
        raise TypeError("`recall_sources` must return a list")
    named = [os.path.expanduser(os.fsdecode(name)) for name in answer]
    for name in named:
        if not name or "\0" in name or ".." in name.split("/"):
            raise ValueError(f"{name!r} is neither a glob inside the repo nor an absolute folder")
    return named
