"""A hook's event comes in and its answer goes out, each in the dialect of the agent's record."""

from __future__ import annotations

import os

from recall.errors import BadFile, Refused, StorageError
from recall.instructions.protocol import EDIT, PATCH, READ, SHELL, START, Protocol, Tool
from recall.record import Record
from recall_adapters import agents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from recall.guard.edits import FileEdit

_NO_TOOL = Tool("", "")
_FAILURE_FIELDS = ("exit_code", "exitCode", "error", "interrupted", "backgroundTaskId")
_STATUS_LINES = ("exit code: ", "process exited with code ")
_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in range(32)} | {
    10: "\\n",
    34: '\\"',
    92: "\\\\",
}


class Event(Record):
    """`kind` is empty for an event that we do not answer. `folder` is where the agent works."""

    name: str
    kind: str
    folder: str
    fields: dict[str, Any]
    protocol: Protocol = Protocol({}, {})

    def text(self, keys: str) -> str:
        return _text(self.fields, keys)

    @property
    def session(self) -> str:
        """A subagent has its parent's session id, but a conversation of its own."""
        keys = self.protocol.session, self.protocol.subagent
        return "/".join(filter(None, map(self.text, keys)))

    @property
    def tool(self) -> Tool:
        name = self.text(self.protocol.tool_name)
        known = (each.tools[name] for each in _understood(self.protocol) if name in each.tools)
        return next(known, _NO_TOOL)

    @property
    def may_go_on(self) -> bool:
        """At the end of a turn: whether the agent may be sent back to work."""
        again = _value(self.fields, self.protocol.sent_back)
        return not (again or self.text("status") in self.protocol.cut_short)

    def files_read(self) -> tuple[list[str], bool]:
        """The files that a reading tool would open, and whether it reads all of them."""
        tool = self.tool
        found = _each(self._input(tool), tool) if tool.kind == READ else []
        names = (_text(given, tool.subject) for given in found)
        whole = all(_value(given, tool.partly) is None for given in found)
        return [self._path(name) for name in names if name], whole

    def passed(self) -> bool:
        """After a shell tool: whether it has ended, and the client reports no failure."""
        tool, answer = self.tool, _value(self.fields, self.protocol.tool_result)
        if self.protocol.result_is_json and isinstance(answer, str) and answer.startswith("{"):
            answer = _loads(answer)
        fields = answer if isinstance(answer, dict) else {"output": answer}
        later = tool.background or _value(self._input(tool), "run_in_background is_background")
        if later or self.fields.get("error") or any(map(fields.get, _FAILURE_FIELDS)):
            return False
        if tool.success:
            return _text(fields, "output").rstrip().endswith(tool.success)
        # Some clients state the status in a line of the output.
        lines = _text(fields, "llmContent output").lower().split("\n")
        states = [line.rpartition(" ")[2] for line in lines if line.startswith(_STATUS_LINES)]
        return states[-1:] in ([], ["0"])

    def prompt(self) -> str:
        """What the user typed. A subagent's task is not theirs."""
        if self.text(self.protocol.subagent):
            return ""
        text, end = self.text("prompt"), self.protocol.prompt_after
        return text.partition(end)[2] if end and text.startswith(end.replace("/", "")) else text

    def shell_lines(self) -> tuple[list[str], str]:
        """The lines that a shell tool would run, and the folder that each starts in."""
        tool = self.tool
        found = _each(self._input(tool), tool) if tool.kind == SHELL else []
        lines = [_line(_value(given, tool.subject), given.get("args")) for given in found]
        return [*filter(None, lines)], self._path(_text(self._input(tool), tool.folder))

    def edits(self) -> list[FileEdit]:
        """The changes that an editing tool would make."""
        from recall.guard.edits import FileEdit, in_patch

        tool = self.tool
        given = self._input(tool)
        if tool.kind not in (EDIT, PATCH):
            return []
        name = _text(given, tool.subject)
        # Copilot reports a patch under the name of its editing tool.
        if tool.kind == PATCH or name.lstrip().startswith("*** Begin Patch"):
            return in_patch(name, self.folder)
        if name and _value(given, tool.whole) is not None:
            return [FileEdit(self._path(name), _text(given, tool.whole), None)]
        parts = _value(given, tool.parts)
        return [
            FileEdit(self._path(path), _text(part, tool.new), _text(part, tool.old), fragment=True)
            for part in (parts if isinstance(parts, list) else [given])
            if isinstance(part, dict) and (path := name or _text(part, tool.subject))
        ]

    def answer(self, shape: str, text: str, level: str = "") -> str:
        """One of the protocol's answers, filled in."""
        if self.protocol.expands_mentions and self.kind == START:
            # A backslash of the text's own would cancel ours.
            while "\\@" in text:
                text = text.replace("\\@", "@")
            text = text.replace("@", "\\@")
        values = {"event": self.name, "text": text, "level": level}
        return shape % {key: f'"{value.translate(_JSON_ESCAPES)}"' for key, value in values.items()}

    def _input(self, tool: Tool) -> dict[str, Any]:
        given = _value(self.fields, self.protocol.tool_input)
        return given if isinstance(given, dict) else {tool.subject.partition(" ")[0]: given}

    def _path(self, name: str) -> str:
        if self.protocol.drops_at_sign and name.startswith("@"):
            literal = os.path.exists(os.path.join(self.folder, name.partition("/")[0]))
            name = name if literal else name[1:]
        return os.path.normpath(os.path.join(self.folder, os.path.expanduser(name)))


def fields_in(data: bytes) -> dict[str, Any]:
    try:
        fields = _loads(data.decode(errors="replace").removeprefix("\ufeff").strip())
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise Refused("stdin must hold the agent's event, as one JSON object")
    return fields


def guest(fields: dict[str, Any], protocol: Protocol) -> str | None:
    """The agent that sent an event to another's hook, if one did."""
    for name, mark, unless_set in protocol.guests:
        if _value(fields, mark) is not None and not os.environ.get(unless_set):
            return name
    return None


def is_registered(name: str) -> bool:
    """Whether an agent's own hooks call us at every event. In doubt, two answers beat none."""
    from recall import files
    from recall_adapters.settings import registration

    if not ((agent := agents.get(name)) and agent.hooks):
        return False
    path = agent.path(agent.hooks.file)
    try:
        ours = registration.registered(agent, registration.HOOKS, files.read_text(path), path)
    except (BadFile, StorageError):
        return False
    return not ours.lacking


def read(fields: dict[str, Any], protocol: Protocol) -> Event:
    folder = os.path.realpath(_text(fields, protocol.folder) or os.curdir)
    told = [name for key, name in protocol.event_by_key if key in fields]
    for name in (_text(fields, "hook_event_name hookEventName"), *told):
        for each in _understood(protocol):
            if name in each.events:
                return Event(name, each.events[name][0], folder, fields, protocol)
    return Event("", "", folder, fields, protocol)


def _understood(own: Protocol) -> Iterator[Protocol]:
    """The names of the first agents' events and tools hold for any client, as many copy them."""
    yield own
    yield from map(agents.protocol, agents.FIRST)


class _Plain:
    """The settings that CPython's JSON scanner reads from a decoder."""

    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def _loads(text: str) -> Any:
    # `json` loads `re`, and the two take a third of a hook's time. Its C scanner needs neither.
    try:
        value, end = __import__("_json").make_scanner(_Plain)(text, 0)
        if end == len(text):
            return value
    except Exception:
        pass
    import json

    return json.loads(text, strict=False)


def _value(fields: dict[str, Any], keys: str) -> Any:
    for key in keys.split():
        value: Any = fields
        for part in key.split("."):
            if isinstance(value, list):
                value = value[0] if value and part == "0" else None
            else:
                value = value.get(part) if isinstance(value, dict) else None
        if value is not None:
            return value
    return None


def _text(fields: dict[str, Any], keys: str) -> str:
    values = (_value(fields, key) for key in keys.split())
    return _sound(next((value for value in values if value and isinstance(value, str)), ""))


def _sound(text: str) -> str:
    """JSON can hold half of a surrogate pair, which no path can."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _each(given: dict[str, Any], tool: Tool) -> list[dict[str, Any]]:
    """The input of a tool that takes several lines or files, as that of one call for each."""
    items, key = _value(given, tool.subject), tool.subject.partition(" ")[0]
    if not (tool.many and isinstance(items, list | dict)):
        return [given]
    items = items if isinstance(items, list) else [items]
    return [item if isinstance(item, dict) else {key: item} for item in items]


def _line(command: object, more_words: object) -> str:
    if more_words and isinstance(more_words, list) and isinstance(command, str):
        command = [command, *more_words]
    if isinstance(command, list):
        command = " ".join("'" + str(word).replace("'", "'\\''") + "'" for word in command)
    return _sound(command) if isinstance(command, str) else ""
