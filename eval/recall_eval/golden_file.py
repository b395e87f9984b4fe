"""Reading and changing a golden file on disk."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import date
from tempfile import gettempdir

from recall import credentials, files, limits, locations, lock, paths
from recall.errors import BadEvalInput, RecallError, Refused, UsageError
from recall.git.repo import Repo, refuse_way_out
from recall_eval import golden, runner
from recall_eval.golden import GoldenQuery


def locate(repo: Repo, given: str | None = None) -> str:
    """The file that the user named, else the repo's own, which must not lead out of it."""
    if given is not None:
        refuse_way_out(repo, given)
        return os.path.abspath(given)
    path = os.path.join(repo.top, *golden.DEFAULT_FILE.split("/"))
    if not paths.stays_in_tree(path, repo.top):
        raise BadEvalInput(f"eval: {path} leads out of the repo through a link; use a plain file")
    return path


def load(path: str) -> list[GoldenQuery]:
    """The entries of a file that must have some."""
    data = _read(path)
    if entries := golden.parse(data or b""):
        return entries
    cause = "does not exist" if data is None else "has no entries"
    raise BadEvalInput(f"eval: {path} {cause}; record one with `recall eval add Q --expect PATH`")


def check_new(query: str, expect: Collection[str] = ()) -> None:
    """Refuse text that must not enter a committed file."""
    limits.check_query(query)
    if not all(map(golden.is_text, (query, *expect))):
        raise UsageError("the query and each --expect must be UTF-8 text that is not blank")
    for text in (query, *expect):
        if kind := credentials.kind_in(text):
            raise Refused(f"eval: the entry holds what looks like {kind}; give it without that")


def add(repo: Repo, path: str, entry: GoldenQuery, indexed: Collection[str]) -> None:
    """Append an entry that `check_new` has passed, if it and the whole file are valid."""
    with _locked(repo):
        old = _read(path)
        entries = golden.parse(old or b"")
        _check_unique(entry, entries)
        runner.check_paths([*entries, entry], indexed)
        files.replace(path, old, golden.appended(old or b"", entry))


def redact(
    repo: Repo, path: str, which: str | int, new_query: str | None, today: date
) -> tuple[list[int], list[GoldenQuery]]:
    """Remove an entry, named by query or line, and re-add it if given a new query.

    Returns the removed lines and the entries that they held. A fault elsewhere in the file
    does not stand in the way, and a line that is itself broken can be removed by number.
    """
    with _locked(repo):
        old = _read(path)
        rows = {number: _entry_or_none(raw, number) for number, raw in golden.lines(old or b"")}
        entries = [entry for entry in rows.values() if entry]
        # A merge can leave a query on two lines, and a redaction must take both.
        queries = {entry.q for entry in entries if which in (entry.q, entry.line)}
        removed = [entry for entry in entries if entry.q in queries]
        numbers = [entry.line for entry in removed] or [n for n in rows if n == which]
        if old is None or not numbers:
            raise golden.fault(0, f"{path} has no such entry; give its exact query, or --line N")
        new = golden.without(old, set(numbers))
        if new_query is not None:
            if not removed:
                raise golden.fault(numbers[0], "not a valid entry; remove it, without --as")
            entry = replace(removed[0], q=new_query, added=today, redacted=True, line=0)
            _check_unique(entry, entries)
            new = golden.appended(new, entry)
        files.replace(path, old, new)
    return numbers, removed


def _check_unique(entry: GoldenQuery, entries: list[GoldenQuery]) -> None:
    for other in entries:
        if other.q == entry.q:
            raise golden.fault(0, f"duplicate query: line {other.line} has it; give another")


def _entry_or_none(raw: bytes, number: int) -> GoldenQuery | None:
    try:
        return golden.parse_line(raw, number)
    except BadEvalInput:
        return None


def _read(path: str) -> bytes | None:
    try:
        return files.read(path, limit=limits.GOLDEN_BYTES)
    except RecallError as error:
        raise golden.fault(0, str(error)) from error


@contextmanager
def _locked(repo: Repo) -> Iterator[None]:
    """One writer of a work tree's golden files at a time.

    Locking the top folder itself leaves no file in the repo and needs no writable HOME.
    """
    with ExitStack() as held:
        if not _lock_folder(repo.top, held):
            name = f"recall-eval-{locations.repo_id(repo.top)}.lock"
            held.enter_context(lock.held(os.path.join(gettempdir(), name)))
        yield


def _lock_folder(folder: str, held: ExitStack) -> bool:
    """Returns False on Windows and NFS, which cannot lock a folder."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        handle = os.open(folder, os.O_RDONLY)
        held.callback(os.close, handle)
        fcntl.flock(handle, fcntl.LOCK_EX)
    except OSError:
        return False
    return True
