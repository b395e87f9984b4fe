"""What a work tree holds, and what git says it once held. Git is asked only when needed."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

from recall.git import queries, run

T = TypeVar("T")

_MAX_RENAMES = 8
_MAX_UNTRACKED = 2000


class Removal(NamedTuple):
    """`commit` is empty while the removal is not committed."""

    commit: str = ""
    time: float = float("inf")

    def __str__(self) -> str:
        return f"in {self.commit[:8]}" if self.commit else "in the work tree"


class History:
    """Looks `depth` commits back. Where git cannot answer, the answer is that nothing is known."""

    def __init__(self, top: str, depth: int) -> None:
        self.top, self._depth = top, depth
        self._blames: dict[str, dict[int, int]] = {}
        self._renames: dict[str, dict[str, str]] = {}

    @cached_property
    def files(self) -> set[str]:
        """Every file that is there and not ignored."""
        return {*self._tracked, *self._untracked} - set(self._deleted)

    @cached_property
    def present(self) -> set[str]:
        """`files` and their folders."""
        return {part for name in self.files for part in _with_folders(name)}

    @cached_property
    def removed(self) -> dict[str, Removal]:
        """Each file and folder that is no longer there, with its latest removal."""
        head = self._names("ls-tree", "-r", "-z", "--name-only", "HEAD")
        last = dict.fromkeys({*head, *self._deleted} - self.files, Removal())
        commits = self._git("rev-list", f"--max-count={self._depth}", "HEAD", "--")
        options = ("-r", "-z", "--no-renames", "--diff-filter=D", "--name-only")
        removal = Removal()
        for field in self._names(
            "diff-tree", "--stdin", "--format=/%H %ct", *options, stdin=commits
        ):
            if field.startswith("/"):
                removal = Removal(field[1:].split()[0], int(field.split()[1]))
            else:
                last.setdefault(field.removeprefix("\n"), removal)
        found: dict[str, Removal] = {}
        for name, removal in last.items():
            for part in _with_folders(name):
                if part not in self.present:
                    found.setdefault(part, removal)
        return found

    def present_ending(self, tail: str) -> list[str]:
        """What is there and has `tail` as its last parts."""
        return _ending(self._present_by_base, tail)

    def removed_ending(self, tail: str) -> list[str]:
        return _ending(self._removed_by_base, tail)

    def ignores(self, name: str) -> bool:
        """Whether git would ignore a file or folder of this name, as it does a build's output."""
        return bool(self._ask(queries.ignore_rules, [name, f"{name}/"]))

    def renamed(self, name: str) -> str:
        """Where a removed file or folder is now, through any number of renames; else nothing."""
        for _ in range(_MAX_RENAMES):
            if name not in self.removed:
                break
            moves = self._moves(self.removed[name].commit)
            name = moves.get(name) or _folder_move(name, moves)
        return name if name in self.present else ""

    def written(self, name: str, line: int) -> float:
        """When a line was last committed. One that never was is newer than any commit."""
        if name not in self._blames:
            self._blames[name] = dict(self._blame(name))
        return self._blames[name].get(line, float("inf"))

    def content(self, commit: str, name: str) -> bytes:
        return self._git("cat-file", "blob", f"{commit}:{name}")

    def changes(self, name: str, pattern: str) -> list[Removal]:
        """The last few commits that changed a line of the file that matches, newest first."""
        options = ("-5", "--no-textconv", "--no-show-signature", "--no-follow", "--format=%H %ct")
        lines = self._git("log", *options, f"-G{pattern}", "--", f":(literal){name}").decode()
        return [Removal(line.split()[0], int(line.split()[1])) for line in lines.splitlines()]

    @cached_property
    def _tracked(self) -> list[str]:
        return self._ask(queries.tracked)

    @cached_property
    def _untracked(self) -> list[str]:
        return [name.rstrip("/") for name in self._ask(queries.untracked)]

    @cached_property
    def _deleted(self) -> list[str]:
        return self._ask(queries.deleted)

    @cached_property
    def _present_by_base(self) -> dict[str, list[str]]:
        return _by_base(self.present)

    @cached_property
    def _removed_by_base(self) -> dict[str, list[str]]:
        return _by_base(self.removed)

    def _moves(self, commit: str) -> dict[str, str]:
        """Each file that a commit took away, with its new name if it has one."""
        if commit not in self._renames:
            what = ("diff-tree", "-r", "--no-commit-id") if commit else ("diff-index", "--cached")
            options = ("-z", "-M", "--diff-filter=DR", "--name-status", commit or "HEAD", "--")
            fields = iter(self._names(*what, *options))
            moves = {next(fields): next(fields) if status[0] == "R" else "" for status in fields}
            self._renames[commit] = moves if commit else moves | self._unstaged_moves()
        return self._renames[commit]

    def _unstaged_moves(self) -> dict[str, str]:
        """After a plain `mv`, git knows the new file only by its content."""
        new = [name for name in self._untracked[:_MAX_UNTRACKED] if self._is_plain(name)]
        if not self._deleted or not new:
            return {}
        asked = os.fsencode("".join(f"./{name}\n" for name in new))
        hashes = self._git("hash-object", "--no-filters", "--stdin-paths", stdin=asked).split()
        by_hash = dict(zip(hashes, new, strict=False))
        copies, deleted, moves = Counter(hashes), set(self._deleted), {}
        for name, _, blob, _ in self._ask(queries.staged):
            if name in deleted and copies[blob.encode()] < 2:
                moves[name] = by_hash.get(blob.encode(), "")
        return moves

    def _is_plain(self, name: str) -> bool:
        path = os.path.join(self.top, name)
        return name.isprintable() and os.path.isfile(path) and not os.path.islink(path)

    def _blame(self, name: str) -> Iterator[tuple[int, int]]:
        options = ("--line-porcelain", "--no-textconv", "-w")
        number, committed = 0, False
        for line in self._git("blame", *options, "--", name).split(b"\n"):
            first, _, rest = line.partition(b" ")
            if len(first) in (40, 64) and first.isalnum():
                number, committed = int(rest.split()[1]), bool(first.strip(b"0"))
            elif first == b"committer-time" and committed:
                yield number, int(rest)

    def _ask(self, query: Callable[..., Iterable[T]], *args: object) -> list[T]:
        try:
            return list(query(self.top, *args))
        except run.GitFailed:
            return []

    def _names(self, *args: str, stdin: bytes = b"") -> list[str]:
        return run.names(self._git(*args, stdin=stdin))

    def _git(self, *args: str, stdin: bytes = b"") -> bytes:
        try:
            return run.git(self.top, *args, stdin=stdin)
        except run.GitFailed:
            return b""


def _with_folders(name: str) -> Iterator[str]:
    while name:
        yield name
        name = name.rpartition("/")[0]


def _by_base(names: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(name.rpartition("/")[2], []).append(name)
    return found


def _ending(by_base: dict[str, list[str]], tail: str) -> list[str]:
    named = by_base.get(tail.rpartition("/")[2], ())
    return [name for name in named if f"/{name}".endswith(f"/{tail}")]


def _folder_move(folder: str, moves: dict[str, str]) -> str:
    """The folder that took most of this one's files."""
    inside = {old[len(folder) :]: new for old, new in moves.items() if old.startswith(f"{folder}/")}
    homes = Counter(new.removesuffix(tail) for tail, new in inside.items() if new.endswith(tail))
    return next((home for home, count in homes.most_common(1) if 2 * count > len(inside)), "")
