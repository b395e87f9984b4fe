"""Opening an index that is level with the files, whatever state the stored one is in."""

from __future__ import annotations

import os

import apsw

from recall import locations, paths
from recall.errors import Locked, RecallError, StorageError
from recall.git.repo import Repo
from recall.index import db, side_sweep, state
from recall.index.state import State, Summary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from recall.index.claims_db import ClaimsDb
    from recall.index.state import Progress
    from recall.vault.claim import Claim

    T = TypeVar("T")

_PROBE_MS = 250
_SKIPS_NAMED = 5


class _Replaced(Exception):
    """Since our refresh, a process with another vault or other globs has made its own."""


class Index:
    """The index of one work tree and account, or with no repo, that of the personal vault."""

    db: apsw.Connection
    state: State

    def __init__(self, repo: Repo | None, progress: Progress | None = None) -> None:
        db.require_fts5()
        self.storage = locations.storage(repo)
        self.path = os.path.join(self.storage.folder, db.FILE_NAME)
        self.origin = state.origin(repo, self.storage)
        self._top = repo.top if repo else None
        self.summary: Summary | None = None
        self.temporary = False
        self.notices: list[str] = []
        self._progress = progress
        self._open: list[apsw.Connection] = []
        self._inode: int | None = None
        self._may_borrow = True
        self._claims_db: ClaimsDb | None = None

    def close(self) -> None:
        while self._open:
            self._open.pop().close()
        if self._claims_db:
            self._claims_db.close()

    def claim(self, shown: str) -> Claim | None:
        """The claim in an indexed file, which is named as a hit shows it."""
        from recall.index import claim_rows

        path = os.path.normpath(os.path.join(self._top or "", os.path.expanduser(shown)))
        rows, layers = self._claim_rows(), self.origin.layers
        found = claim_rows.select_one(rows, layers, path)
        # `~` may lead through a link, and the layers' folders do not.
        real = os.path.realpath(paths.home()) + path.removeprefix(paths.home())
        return found or (claim_rows.select_one(rows, layers, real) if shown[0] == "~" else None)

    def claims(self) -> dict[str, Claim]:
        """Every visible claim, by its file as a hit shows it."""
        from recall.index import claim_rows

        found = claim_rows.select_all(self._claim_rows(), self.origin.layers)
        return {paths.shown(claim.path, self._top): claim for claim in found.claims}

    def _claim_rows(self) -> ClaimsDb:
        from recall.index.claims_db import ClaimsDb

        self._claims_db = self._claims_db or ClaimsDb(self.origin.repo)
        return self._claims_db

    def warnings(self, *, every: bool = False) -> list[str]:
        """What happened to the index, and what it leaves out. Many skipped files are counted."""
        if self.summary is None:
            return list(self.notices)
        skips = [message for _, message in self.state.skipped]
        if not every and len(skips) > _SKIPS_NAMED + 1:
            more = len(skips) - _SKIPS_NAMED
            skips[_SKIPS_NAMED:] = [f"skipping {more} more files; `recall index` names them"]
        return [*self.notices, *self.state.listing_warnings, *skips, *self.state.vault_warnings]

    def open_stored(self, *, or_temporary: bool = False) -> bool:
        """Open the index as it is, and say whether there is one.

        If it cannot be read, `or_temporary` builds one in memory instead of failing.
        """
        if not os.path.exists(self.path):
            return False
        try:
            self._connect(create=False)
            with self.db:
                found = state.load(self.db)
        except db.DAMAGE:
            self._rebuild_damaged()
            return True
        except (*db.LOCKS, *db.UNWRITABLE) as error:
            if not or_temporary:
                raise self._refusal(error) from error
            self._stand_in(error)
            return True
        if found:
            self.state = found
        return found is not None

    def update(self, *, full: bool = False) -> Summary:
        """Bring the stored index level with the files, or fail. `full` starts from nothing."""
        if full:
            self._claim_rows().discard()
        try:
            self._level(full=full, always_write=True)
        except (*db.LOCKS, *db.UNWRITABLE) as error:
            raise self._refusal(error) from error
        assert self.summary
        return self.summary

    def refresh(self, meanwhile: Callable[[], None] | None = None) -> None:
        """Get level with the files: in the stored index if possible, else in memory.

        `meanwhile` may be called to read the index during the check, which takes a fork.
        What it finds holds only if `state` is still the same object afterwards.
        """
        try:
            self._level(meanwhile=meanwhile)
        except (*db.LOCKS, *db.UNWRITABLE, StorageError) as error:
            self._stand_in(error)

    def _stand_in(self, error: Exception) -> None:
        locked = isinstance(error, db.LOCKS)
        cause = "is locked by another process" if locked else "cannot be written"
        self.notices.append(f"{self._shown} {cause}; answering from a temporary index")
        self._level_in_memory(over_stored=self._readable_now())

    def read(self, action: Callable[[], T]) -> T:
        """Run `action` on one unchanging view. After damage or a lock, repair that and retry."""
        try:
            return self._in_transaction(action)
        except db.DAMAGE:
            self._rebuild_damaged()
        except (*db.LOCKS, _Replaced):
            self._level_in_memory(over_stored=self._readable_now())
        return self._in_transaction(action)

    def _in_transaction(self, action: Callable[[], T]) -> T:
        with self.db:
            if self.summary is not None and not self.has_our_origin:
                raise _Replaced
            result = action()
        return result  # noqa: RET504 - to mypy, the transaction might swallow an exception

    @property
    def has_our_origin(self) -> bool:
        """Whether the index, as it is now, was built with this process's vault and globs."""
        return db.meta(self.db).get("origin") == self.origin.prose_key + self.origin.claims_key

    @property
    def last_index(self) -> str | None:
        return db.meta(self.db).get("last_index")

    def _rebuild_damaged(self) -> None:
        self._may_borrow = False  # The damage may have come with borrowed rows.
        if self.temporary:
            self._level_in_memory(over_stored=False)
            return
        try:
            self._set_aside()
        except StorageError:
            self.notices.append(f"{self._shown} is corrupt; answering from a temporary index")
            self._level_in_memory(over_stored=False)
        else:
            self.refresh()

    @property
    def _shown(self) -> str:
        return f"the index {paths.shown(self.path)}"

    def _refusal(self, error: Exception) -> Exception:
        if isinstance(error, db.LOCKS):
            return Locked(f"{self._shown} is locked by another process; run the command again")
        return StorageError(
            f"cannot use {self._shown} ({error}); check its rights and the disk,"
            " or set RECALL_CONFIG_DIR to another folder"
        )

    def _connect(self, *, create: bool) -> None:
        self.close()
        self._use(db.connect(self.path, create=create))
        self._inode = _inode(self.path)

    def _use(self, connection: apsw.Connection) -> None:
        self._open.append(connection)
        self.db = connection

    def _level(
        self,
        *,
        full: bool = False,
        always_write: bool = False,
        meanwhile: Callable[[], None] | None = None,
    ) -> None:
        try:
            self._connect(create=True)
            with self.db:
                known = None if full else state.load(self.db)
            if known and meanwhile:
                self.state = known
                swept = side_sweep.sweep(known, lambda: self._read_early(meanwhile))
            else:
                swept = known.sweep() if known else []
            if known and not always_write and known.is_current(self.origin, swept):
                self.state, self.summary = known, Summary(known.files, chunks=known.chunks)
                self._mention_lock()
            elif known or full or not self._write_borrowed():
                self._write(known, swept, full=full)
        except db.DAMAGE:
            self._set_aside()
            self._connect(create=True)
            self._write(None, [])

    def _read_early(self, action: Callable[[], None]) -> None:
        try:
            with self.db:
                if self.has_our_origin:
                    action()
        except (apsw.Error, db.Damaged, RecallError):
            pass  # If it still applies after the refresh, `read` meets it again.

    def _write_borrowed(self) -> bool:
        """Make a first index from another work tree's, and say whether that was done."""
        from recall.index import borrowing

        if self._may_borrow:
            borrowing.fill(self.db, self.origin)
            self._connect(create=True)
        if not db.is_borrowed(self.db):
            return False
        try:
            self._write(None, [])
        except (*db.DAMAGE, apsw.SQLError, apsw.ConstraintError):
            borrowing.give_up(self.db)
            return False
        return True

    def _write(self, known: State | None, swept: list[list[int]], *, full: bool = False) -> None:
        # Imported late: most searches find nothing changed.
        from recall.index import update

        self.state, self.summary, foreign = update.run(
            self.db, self.origin, known, swept, full=full, progress=self._progress
        )
        if foreign:
            self.notices.append(f"{self._shown} had another schema; rebuilt it")

    def _mention_lock(self) -> None:
        """A holder that never lets go would slow the first search after an edit: say so now."""
        db.wait_for_locks(self.db, min(_PROBE_MS, db.timeout_ms()))
        try:
            self.db.execute("BEGIN IMMEDIATE; ROLLBACK")
        except db.LOCKS:
            self.notices.append(f"{self._shown} is locked by another process, but up to date")
        except db.UNWRITABLE:
            pass
        db.wait_for_locks(self.db, db.timeout_ms())

    def _readable_now(self) -> bool:
        """Start a read transaction on the stored index, and say whether it holds a finished one."""
        try:
            self._connect(create=False)
            db.wait_for_locks(self.db, min(_PROBE_MS, db.timeout_ms()))
            self.db.execute("BEGIN")
            return db.is_ours(self.db)
        except (apsw.Error, db.Damaged):
            return False

    def _level_in_memory(self, *, over_stored: bool) -> None:
        self.temporary = True
        from recall.index import borrowing, overlay

        try:
            if over_stored:
                self._use(overlay.over(self.db))
            else:
                self.close()
                for connection in borrowing.view(self.origin) if self._may_borrow else ():
                    self._use(connection)
            if self._open:
                self._write(None, [])
                return
        except (apsw.Error, db.Damaged):
            pass
        self.close()
        self._use(apsw.Connection(":memory:"))
        self.db.execute("PRAGMA temp_store = MEMORY")
        self._write(None, [])

    def _set_aside(self) -> None:
        self.close()
        try:
            # Another process may have seen the damage first, and be building in its place.
            if _inode(self.path) == self._inode:
                os.replace(self.path, f"{self.path}.corrupt")
        except FileNotFoundError:
            pass
        except OSError as error:
            raise StorageError(
                f"{self._shown} is corrupt and cannot be renamed ({error.strerror}); remove it"
            ) from error
        self.notices.append(f"{self._shown} was corrupt; kept it as index.db.corrupt and rebuilt")


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None
