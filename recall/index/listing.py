"""Finding the prose sources.

A folder is read again only if its stamp moved, and git is asked only about names that it has not
judged since the ignore rules last changed. Ignored folders are never entered, and nor are most dot
folders: git names their tracked files.
"""

from __future__ import annotations

import os
import time

from recall import paths
from recall.errors import StorageError
from recall.git.repo import Repo
from recall.index import sources, watch
from recall.index.state import Origin
from recall.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recall.index.added import Added

_Folder = tuple[int, bool, list[str], dict[str, str], list[str]]
"""Its mark; whether it has a `.gitignore`; its subfolders; its files that are sources in any
case, with their kinds; and those that are unless git ignores them."""


class Memo(Record):
    """What one listing leaves for the next. `rules` has the marks of the ignore files.

    `tracked` has the tracked files that the walk may miss, under the mark of git's index.
    `added` is what plugins add; the marks that it depends on are among `rules`.
    """

    folders: dict[str, _Folder]
    verdicts: dict[str, bool]
    rules: dict[str, int]
    tracked: dict[int, list[str]]
    added: Added = ([], [], [])


class Listing(Record):
    """`kinds` is by absolute path. While no mark in `places` moves, the listing holds."""

    kinds: dict[str, str]
    places: dict[str, int]
    warnings: list[str]
    memo: Memo


class _RulesChanged(Exception):
    """A `.gitignore` came or went, so that git's earlier verdicts are void."""


def survey(origin: Origin, memo: Memo | None, swept: dict[str, int]) -> Listing:
    """List the sources. `swept` has the present marks of the last listing's places."""
    blank = Memo({}, {}, {}, {})
    if origin.repo is None:
        return Listing({}, {}, [], blank)
    if memo and all(swept.get(path) == mark for path, mark in memo.rules.items()):
        try:
            return _Walk(origin, origin.repo, memo, swept).run()
        except _RulesChanged:
            pass
    from recall.index import added

    answer, marks = added.ask(origin.repo, time.time_ns())
    return _Walk(origin, origin.repo, blank._replace(rules=marks, added=answer), {}).run()


class _Walk:
    def __init__(self, origin: Origin, repo: Repo, old: Memo, swept: dict[str, int]) -> None:
        self._origin, self._repo, self._old, self._swept = origin, repo, old, swept
        self._rules = sources.Rules(repo.top, origin, old.added[0])
        self._base = os.path.join(repo.top, "")
        self._now = time.time_ns()
        self._memo = Memo({}, {}, dict(old.rules), {}, old.added)
        self._kinds: dict[str, str] = {}
        self._places: dict[str, int] = {}
        self._warnings = [*self._rules.warnings, *old.added[2]]
        self._git_failure = ""
        self._passed_by = False

    def run(self) -> Listing:
        level = {"": False}
        while level:
            level = self._descend(level)
        if self._passed_by or any(self._memo.verdicts.values()):
            self._add_tracked()
        self._add_memory()
        self._add_folders(self._old.added[1])
        self._places.update(self._memo.rules)
        if self._git_failure:
            self._warnings.append(f"{self._git_failure}; prose outside docs/ is left out")
            self._places[self._repo.git_dir] = watch.UNTRUSTED
            self._memo.rules[self._repo.git_dir] = watch.UNTRUSTED
        return Listing(self._kinds, self._places, self._warnings, self._memo)

    def _descend(self, level: dict[str, bool]) -> dict[str, bool]:
        """Take the sources of one level of folders (True: git ignores it), and give the next."""
        below, doubtful = {}, []
        for folder, ignored in level.items():
            _, _, subfolders, certain, unless_ignored = self._folder(folder)
            prefix = self._base + folder
            self._kinds.update({prefix + name: kind for name, kind in certain.items()})
            for name in subfolders:
                path = f"{folder}{name}/"
                if self._rules.is_tracked_only(name):
                    self._passed_by = True
                elif not ignored and path != "docs/":
                    doubtful.append(path[:-1])
                    below[path] = False
                elif self._rules.reaches_ignored(path):
                    below[path] = True
            if not ignored:
                doubtful += [folder + name for name in unless_ignored]
        for path, ignored in self._judge(doubtful).items():
            if f"{path}/" not in below:
                if not ignored:
                    self._kinds[self._base + path] = "docs"
            elif ignored and self._rules.reaches_ignored(f"{path}/"):
                below[f"{path}/"] = True
            elif ignored:
                del below[f"{path}/"]
        return below

    def _folder(self, folder: str) -> _Folder:
        path = (self._base + folder)[:-1] or os.sep
        old = found = self._old.folders.get(folder)
        if found is None or found[0] != self._swept.get(path):
            found = self._read(folder, path)
            if old and (old[1] != found[1] or _changed_type(old, found)):
                raise _RulesChanged
        self._memo.folders[folder], self._places[path] = found, found[0]
        if found[1]:
            rules = os.path.join(path, ".gitignore")
            if rules not in self._memo.rules:
                self._memo.rules[rules] = watch.mark(rules, self._now)
        return found

    def _read(self, folder: str, path: str) -> _Folder:
        self._places[path] = watch.mark(path, self._now)
        entries = self._entries(path)
        subfolders, certain, unless_ignored = [], {}, []
        for name, entry in entries.items():
            if entry.is_dir(follow_symlinks=False):
                if not self._rules.is_skipped(f"{folder}{name}/"):
                    subfolders.append(name)
            elif name.lower().endswith(sources.EXTENSIONS) and entry.is_file(follow_symlinks=False):
                if kind := self._rules.kind(folder, name):
                    certain[name] = kind
                elif self._rules.is_doc_unless_ignored(folder, name):
                    unless_ignored.append(name)
        if folder and ".git" in entries:  # Another repository, whose files git does not list.
            subfolders = [n for n in subfolders if self._rules.reaches_ignored(f"{folder}{n}/")]
            unless_ignored = []
        return self._places[path], ".gitignore" in entries, subfolders, certain, unless_ignored

    def _entries(self, folder: str) -> dict[str, os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                return {entry.name: entry for entry in entries}
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            shown = paths.shown(folder, self._repo.top)
            self._warnings.append(f"skipping {shown}: cannot be listed ({error.strerror})")
            self._places[folder] = watch.UNTRUSTED
        return {}

    def _judge(self, names: list[str]) -> dict[str, bool]:
        """Whether git ignores each name. Where git fails, every new name counts as ignored."""
        known = self._old.verdicts
        ignored = new = {name for name in names if name not in known}
        if new and not self._git_failure:
            from recall.git import queries

            try:
                if not known and not self._memo.verdicts:
                    for path in queries.ignore_files(self._repo):
                        self._memo.rules.update(watch.through_links(path, self._now))
                ignored = set(queries.ignore_rules(self._repo.top, sorted(new)))
            except StorageError as error:
                self._git_failure = str(error)
        verdicts = {name: known.get(name, name in ignored) for name in names}
        self._memo.verdicts.update(verdicts)
        return verdicts

    def _add_tracked(self) -> None:
        staging = os.path.join(self._repo.git_dir, "index")
        self._places[staging] = mark = watch.mark(staging, self._now)
        tracked = self._old.tracked.get(mark)
        if tracked is None:
            from recall.git import queries

            patterns = [f":(icase)*{ending}" for ending in sources.PROSE]
            try:
                tracked = queries.tracked_though_ignored(self._repo.top, *patterns)
                tracked += queries.tracked(self._repo.top, ".*/*", "*/.*/*")
            except StorageError as error:
                self._git_failure = str(error)
                return
            tracked = [path for path in tracked if path.lower().endswith(sources.PROSE)]
        if mark != watch.UNTRUSTED:
            self._memo.tracked[mark] = tracked
        for path in tracked:
            *parents, name = path.split("/")
            folder = ""
            for parent in parents:
                place, folder = self._base + folder + parent, f"{folder}{parent}/"
                self._places.setdefault(place, watch.mark(place, self._now))
                if self._rules.is_skipped(folder) or os.path.islink(place):
                    break
            else:
                if self._rules.is_doc_unless_ignored(folder, name):
                    kind = self._rules.kind(folder, name) or "docs"
                    self._kinds.setdefault(self._base + path, kind)

    def _add_memory(self) -> None:
        for folder in sources.memory_folders(self._origin):
            self._places.update(watch.through_links(folder, self._now))
            for name, entry in self._entries(folder).items():
                if sources.is_memory(name) and entry.is_file(follow_symlinks=False):
                    self._kinds[entry.path] = "memory"

    def _add_folders(self, folders: list[str]) -> None:
        for folder in folders:
            self._places[folder] = watch.mark(folder, self._now)
            for name, entry in self._entries(folder).items():
                if entry.is_dir(follow_symlinks=False):
                    skipped = self._rules.is_skipped(f"{entry.path}/".replace(os.sep, "/"))
                    if not skipped and not self._rules.is_tracked_only(name):
                        self._add_folders([entry.path])
                elif sources.is_note(name) and entry.is_file(follow_symlinks=False):
                    self._kinds.setdefault(entry.path, "extra")


def _changed_type(old: _Folder, new: _Folder) -> bool:
    """Whether a folder became a file of the same name, or the reverse: rules tell them apart."""
    return not (set(old[2]).isdisjoint(new[4]) and set(new[2]).isdisjoint(old[4]))
