"""What a hook has worked out ahead, such as its wording and the weight of each word.

It is kept in the index until its inputs change, so that a warm hook parses and renders nothing.
"""

from __future__ import annotations

import marshal

from recall.index.claims_db import ClaimsDb, checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any

_KEY = ""
_ITEMS_A_QUERY = 500


class Prepared:
    """A table of plain data. `make` builds all of it, and `get` reads only the items asked for.

    `key` stands for everything that the table depends on. With None, nothing is kept.
    """

    def __init__(
        self, db: ClaimsDb, name: str, key: object, make: Callable[[], Mapping[str, Any]]
    ) -> None:
        self._db, self._name, self._make = db, name, make
        self._key = None if key is None else checksum(key)
        self._made: Mapping[str, Any] | None = None

    def get(self, items: Iterable[str]) -> dict[str, Any]:
        """The value of each of `items` that the table has."""
        asked = list(items)
        if self._made is None:
            if self._key is not None and (found := self._stored(asked)) is not None:
                return found
            self._made = self._make()
            self._save(self._made)
        return {item: self._made[item] for item in asked if item in self._made}

    def _stored(self, asked: list[str]) -> dict[str, Any] | None:
        found = {}
        for start in range(0, len(asked) or 1, _ITEMS_A_QUERY):
            # The key comes with each batch, as another process may replace the table meanwhile.
            batch = [_KEY, *asked[start : start + _ITEMS_A_QUERY]]
            marks = ",".join("?" * len(batch))
            query = (
                f"SELECT item, checksum, value FROM prepared WHERE name = ? AND item IN ({marks})"
            )
            for item, expected, value in self._db.select(query, self._name, *batch):
                if checksum(value) != expected:
                    return None
                found[item] = marshal.loads(value)
            if found.pop(_KEY, None) != self._key:
                return None
        return found

    def _save(self, made: Mapping[str, Any]) -> None:
        if self._key is not None:
            packed = {item: marshal.dumps(v) for item, v in {**made, _KEY: self._key}.items()}
            rows = [(self._name, item, checksum(value), value) for item, value in packed.items()]
            self._db.store(
                ("DELETE FROM prepared WHERE name = ?", [(self._name,)]),
                ("INSERT INTO prepared VALUES (?, ?, ?, ?)", rows),
            )
