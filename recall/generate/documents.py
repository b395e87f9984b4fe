"""JSON and YAML input as plain data. YAML is read as 1.2, where `no` and a date are text."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from recall import files, limits, slips
from recall.errors import BadFile, Refused

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS = {
    spelling: value
    for word, value in {"true": True, "false": False, "null": None, "~": None, "": None}.items()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,99})")
_FLOAT = re.compile(r"[-+]?([0-9]*\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]{1,2})?")
_CHARACTERS_A_VALUE = 20


class Map(dict[str, Any]):
    """A YAML mapping that knows the line of each key."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[str, int] = {}


def read_input(path: str) -> str:
    """The text of a file that the user named, and that must exist."""
    if (data := files.read(path)) is None:
        fix = "download it first" if "://" in path else "check the path"
        raise Refused(f"{path}: no such file; {fix}")
    return files.decode(data, path)


def parse(text: str, path: str) -> Any:
    """JSON or YAML, whichever `text` is."""
    if text.lstrip().startswith(("{", "//", "/*")):
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            if path.lower().endswith(".json"):
                said = f"{error.msg}; correct the syntax there"
                raise slips.fault(slips.JSON, text, path, error.lineno, said) from None
        except (RecursionError, ValueError):
            raise BadFile(
                path, 1, "nested too deeply, or a number is too long; flatten or shorten it"
            ) from None
    return parse_yaml(text, path)


def parse_yaml(text: str, path: str, first_line: int = 1) -> Any:
    """The first document in `text`. Keys are text, and a repeated one is an error."""
    try:
        events = yaml.parse(text, _LOADER)
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                value = _Builder(events, path, first_line).value(event, 0)
                next(events), next(events)  # Makes the parser report any text after the value.
                return value
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        line, said = mark.line + 1 if mark else 1, f"{problem}; correct the syntax there"
        raise slips.fault(slips.YAML, text, path, line, said, first_line) from None
    return None


class _Builder:
    def __init__(self, events: Iterator[yaml.Event], path: str, first_line: int) -> None:
        self.events, self.path, self.first_line = events, path, first_line
        self.anchors: dict[str | None, tuple[Any, int]] = {}
        self.size = self.aliased = 0

    def line(self, event: yaml.Event) -> int:
        return self.first_line + (event.start_mark.line if event.start_mark else 0)

    def fault(self, event: yaml.Event, cause: str) -> BadFile:
        return BadFile(self.path, self.line(event), cause)

    def members(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def value(self, event: yaml.Event, depth: int) -> Any:
        if depth > limits.DEPTH:
            raise self.fault(event, f"nested more than {limits.DEPTH} levels deep; flatten it")
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event)
        before = self.size
        self.size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            self.size += len(event.value) // _CHARACTERS_A_VALUE
            value = event.value if event.style or event.tag else _plain(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(member, depth + 1) for member in self.members()]
        else:
            value = self.mapping(depth)
        if anchor := getattr(event, "anchor", None):
            self.anchors[anchor] = value, self.size - before
        return value

    def alias(self, event: yaml.AliasEvent) -> Any:
        if event.anchor not in self.anchors:
            raise self.fault(
                event, f"`*{event.anchor}` names no anchor that ends before it; move the anchor up"
            )
        value, size = self.anchors[event.anchor]
        self.size += size
        self.aliased += size
        if self.aliased > limits.ALIASED:
            raise self.fault(event, f"aliases stand for over {limits.ALIASED:,} values; use fewer")
        return value

    def mapping(self, depth: int) -> Map:
        found, own = Map(), set()
        for key in self.members():
            if not isinstance(key, yaml.ScalarEvent):
                raise self.fault(key, "a key must be text; quote it")
            if not key.style and key.value[:1].isspace():
                raise self.fault(key, "the line is indented with no-break spaces; type plain ones")
            if key.value in own:
                raise self.fault(key, f"the key `{key.value}` is repeated; keep one")
            own.add(key.value)
            value = self.value(next(self.events), depth + 1)
            bases = value if isinstance(value, list) else [value]
            if key.value == "<<" and all(isinstance(base, Map) for base in bases):
                for base in bases:
                    found.update(base | found)
                    found.lines = base.lines | found.lines
            else:
                found[key.value], found.lines[key.value] = value, self.line(key)
        return found


def _plain(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text, text)
