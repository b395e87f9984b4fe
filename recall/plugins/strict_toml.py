"""A TOML file read strictly: each value has its type, and each key is known."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from recall import config, files, limits
from recall.errors import BadFile, did_you_mean

_LONGEST_LINE = 200


class Table:
    """One table of a file. `finish` refuses the keys that nothing has asked for."""

    def __init__(self, values: dict[str, Any], path: str, source: str, prefix: str = "") -> None:
        self._values, self._path, self._source, self._prefix = values, path, source, prefix
        self._asked: set[str] = set()
        self._inner: list[Table] = []

    def __bool__(self) -> bool:
        return bool(self._values)

    def value(self, key: str) -> Any:
        self._asked.add(key)
        return self._values.get(key)

    def text(self, key: str, pattern: str = "", like: str = "", *, required: bool = False) -> str:
        """`like` describes `pattern` to the user."""
        value = self.value(key)
        if value is None and not required:
            return ""
        if not isinstance(value, str) or not value or not re.fullmatch(pattern or "(?s).*", value):
            raise self.fault(key, f"must be {like or 'text in quotes'}{_meant([value], pattern)}")
        return value

    def line(self, key: str, *, required: bool = False) -> str:
        like = f"one line of at most {_LONGEST_LINE} characters"
        return self.text(key, rf"[^\x00-\x1f\x7f]{{1,{_LONGEST_LINE}}}", like, required=required)

    def choice(self, key: str, choices: Collection[str], default: str) -> str:
        return self.text(key, "|".join(choices), f"one of {', '.join(choices)}") or default

    def texts(self, key: str, pattern: str = "", like: str = "texts") -> tuple[str, ...]:
        items = self._list(key, str, like)
        if wrong := [item for item in items if not re.fullmatch(pattern or "(?s).+", item)]:
            raise self.fault(key, f"must be a list of {like}{_meant(wrong, pattern)}")
        return tuple(items)

    def flag(self, key: str) -> bool:
        if not isinstance(value := self.value(key), bool | None):
            raise self.fault(key, "must be true or false")
        return bool(value)

    def table(self, key: str) -> Table:
        if not isinstance(value := self.value(key), dict | None):
            raise self.fault(key, f"must be a table, as in [{self._prefix}{key}]")
        return self._child(key, value or {})

    def tables(self, key: str) -> list[Table]:
        like = f"tables, as in [[{self._prefix}{key}]]"
        return [self._child(key, item) for item in self._list(key, dict, like)]

    def require_version(self, key: str, version: int) -> None:
        value = self.value(key)
        if value is not None and type(value) is not int:
            raise self.fault(key, f"must be the number {version}, unquoted")
        if value not in (None, version):
            raise self.fault(key, f"is {value!r}, and this recall reads {version}; upgrade recall")

    def finish(self) -> None:
        for key in self._values:
            if key not in self._asked:
                raise self.fault(
                    key, f"is not a known key{did_you_mean(key, self._asked)}; rename or remove it"
                )
        for table in self._inner:
            table.finish()

    def fault(self, key: str, cause: str) -> BadFile:
        if key not in self._values:
            for other in self._values:
                known = other in self._asked or other.startswith(f"{key}_")  # `base_url_env`
                if not known and (hint := did_you_mean(other, [key])):
                    return self.fault(other, f"is not a known key{hint}; rename or remove it")
            cause = f"is missing; it {cause}" if cause.startswith("must") else cause
        value = self._values.get(key)
        lines = list(enumerate(self._source.split("\n"), 1))
        named = [(n, line) for n, line in lines if re.search(rf"\b{re.escape(key)} *[=\]]", line)]
        exact = [(n, line) for n, line in named if isinstance(value, str) and value in line]
        number = (exact or named)[0][0] if named and value is not None else 1
        return BadFile(self._path, number, f"`{self._prefix}{key}` {cause}")

    def _list(self, key: str, kind: type, like: str) -> list[Any]:
        items = self.value(key)
        if items is None:
            return []
        if not isinstance(items, list) or not all(isinstance(item, kind) for item in items):
            raise self.fault(key, f"must be a list of {like}")
        return items

    def _child(self, key: str, values: dict[str, Any]) -> Table:
        self._inner.append(Table(values, self._path, self._source, f"{self._prefix}{key}."))
        return self._inner[-1]


def _meant(wrong: list[Any], pattern: str) -> str:
    """A suggestion, where `pattern` is a choice of words."""
    is_choice = re.fullmatch(r"\w+(\|\w+)*", pattern)
    return did_you_mean(str(wrong[0]), pattern.split("|")) if is_choice else ""


def parse(data: bytes, path: str) -> Table:
    if len(data) > limits.SETTINGS_BYTES:
        raise limits.too_large(path, limits.SETTINGS_BYTES)
    source = files.decode(data, path)
    return Table(config.parse_toml(source, path), path, source)
