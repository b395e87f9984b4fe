"""The hook protocols of the clients: an event comes in, and an answer goes out."""

from __future__ import annotations

import os

from recall.errors import Refused
from recall.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from recall.guard.edits import FileEdit

START, PROMPT, TOOL, AFTER_TOOL, STOP = "start", "prompt", "tool", "after-tool", "stop"
CONTEXT_CAP = 9_800
"""Claude Code cuts context at 10,000 characters and Codex at as many bytes. Our JSON fits too."""

_KINDS = {
    "SessionStart": START,
    "SubagentStart": START,
    "UserPromptSubmit": PROMPT,
    "BeforeAgent": PROMPT,
    "PreToolUse": TOOL,
    "BeforeTool": TOOL,
    "PostToolUse": AFTER_TOOL,
    "AfterTool": AFTER_TOOL,
    "Stop": STOP,
    "AfterAgent": STOP,
}
_SHELL_TOOLS = (
    "Bash",
    "PowerShell",
    "Monitor",
    "run_shell_command",
    "shell",
    "shell_command",
    "exec_command",
)
_EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace")
_READ_TOOLS = ("Read", "read_file")
_FAILURE_FIELDS = ("exit_code", "exitCode", "error", "interrupted", "backgroundTaskId")
_STATUS_LINES = ("exit code: ", "process exited with code ")
_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in range(32)} | {
    10: "\\n",
    34: '\\"',
    92: "\\\\",
}


class Protocol(Record):
    """`counts_bytes` says how the cap is measured; `expands_mentions`, that `@x` sends a file.

    A client that `reads_files_after_start` loads its instruction files once a new conversation's
    start-up hooks have ended.
    """

    counts_bytes: bool = False
    expands_mentions: bool = False
    denies_by_decision: bool = False
    reads_files_after_start: bool = False
    can_ask: bool = False
    """Whether a hook can put a tool call to its user. Headless Gemini would wait for ever."""
    cap: int = CONTEXT_CAP
    """The most that one answer may cost."""
    context_before_tool: bool = True
    """Whether it takes context with the event before a tool. If not, it does with the one after."""
    loading_tools: tuple[str, ...] = ()
    """The tools with which it loads the instruction files of a path by itself."""
    bare_subagents: tuple[str, ...] = ()
    """The kinds of subagent that start with no instruction file."""

    def cost(self, line: str) -> int:
        """What some text takes of the cap, with its escapes and one more line end."""
        size = len(line)
        if not line.isascii():
            size = len(line.encode()) if self.counts_bytes else len(line.encode("utf-16-le")) // 2
        size += line.count('"') + line.count("\\") + line.count("\n") + 5 * line.count("\t")
        return size + 2 + (2 * line.count("@") if self.expands_mentions else 0)

    def context(self, event: Event, text: str) -> str:
        if self.expands_mentions and event.kind == START:
            # A backslash of the text's own would cancel ours.
            while "\\@" in text:
                text = text.replace("\\@", "@")
            text = text.replace("@", "\\@")
        return _specific(event, additionalContext=text)

    def decision(self, event: Event, level: str, reason: str) -> str:
        """Hold a tool call up. `level` is `deny` or `ask`."""
        if self.denies_by_decision:
            return _object(decision=level, reason=reason)
        return _specific(event, permissionDecision=level, permissionDecisionReason=reason)

    def go_on(self, reason: str) -> str:
        """Keep the agent from ending its turn."""
        return _object(decision="block", reason=reason)


PROTOCOLS = {
    "claude": Protocol(
        reads_files_after_start=True,
        can_ask=True,
        loading_tools=("Read", "Write", "Edit"),
        bare_subagents=("Explore", "Plan"),
    ),
    "codex": Protocol(counts_bytes=True),
    "gemini": Protocol(
        expands_mentions=True,
        denies_by_decision=True,
        cap=60_000,
        context_before_tool=False,
        loading_tools=("read_file", "write_file", "replace"),
    ),
}


class Event(Record):
    """`kind` is empty for an event that we do not answer. `folder` is where the agent works."""

    name: str
    kind: str
    folder: str
    fields: dict[str, Any]

    def text(self, key: str) -> str:
        return _text(self.fields, key)

    @property
    def session(self) -> str:
        """A subagent has its parent's session id, but a conversation of its own."""
        return "/".join(filter(None, (self.text("session_id"), self.text("agent_id"))))

    def file_read(self) -> tuple[str, bool]:
        """The file that a reading tool would open, if any, and whether it reads all of it."""
        given = self._input()
        name = _text(given, "file_path", "absolute_path")
        if self.text("tool_name") not in _READ_TOOLS or not name:
            return "", False
        return self._path(name), not given.keys() & {"offset", "limit", "start_line", "end_line"}

    def passed(self) -> bool:
        """After a shell tool: whether it has ended, and the client reports no failure."""
        given, answer = self._input(), self.fields.get("tool_response")
        fields = answer if isinstance(answer, dict) else {"output": answer}
        later = given.get("run_in_background") or given.get("is_background")
        if later or self.text("tool_name") == "Monitor" or any(map(fields.get, _FAILURE_FIELDS)):
            return False
        # Gemini CLI states the status in a line of the output.
        lines = _text(fields, "llmContent", "output").lower().split("\n")
        states = [line.rpartition(" ")[2] for line in lines if line.startswith(_STATUS_LINES)]
        return states[-1:] in ([], ["0"])

    def prompt(self) -> str:
        """What the user typed. Headless Gemini puts the start-up hooks' text before it."""
        text = self.text("prompt")
        return text.partition("</hook_context>")[2] if text.startswith("<hook_context>") else text

    def shell_line(self) -> tuple[str, str]:
        """The line that a shell tool would run, if any, and the folder that it starts in."""
        given = self._input()
        folder = self._path(_text(given, "dir_path", "directory", "workdir"))
        if self.text("tool_name") not in _SHELL_TOOLS:
            return "", folder
        if isinstance(words := given.get("command"), list):
            return " ".join("'" + str(w).replace("'", "'\\''") + "'" for w in words), folder
        return _text(given, "command", "cmd"), folder

    def edits(self) -> list[FileEdit]:
        """The changes that an editing tool would make."""
        from recall.guard.edits import FileEdit, in_patch

        tool, given = self.text("tool_name"), self._input()
        if tool == "apply_patch":
            return in_patch(_text(given, "command", "input", "patch"), self.folder)
        name = _text(given, "file_path", "notebook_path")
        if tool not in _EDIT_TOOLS or not name:
            return []
        path = self._path(name)
        if "content" in given:
            return [FileEdit(path, _text(given, "content"), None)]
        parts = given["edits"] if isinstance(given.get("edits"), list) else [given]
        return [
            FileEdit(
                path,
                _text(part, "new_string", "new_source"),
                _text(part, "old_string"),
                fragment=True,
            )
            for part in parts
            if isinstance(part, dict)
        ]

    def _input(self) -> dict[str, Any]:
        given = self.fields.get("tool_input")
        return given if isinstance(given, dict) else {"command": given}

    def _path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.folder, os.path.expanduser(name)))


def read(data: bytes) -> Event:
    try:
        fields = _loads(data.decode(errors="replace").removeprefix("\ufeff").strip())
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise Refused("stdin must hold the agent's event, as one JSON object")
    name = _text(fields, "hook_event_name")
    folder = os.path.realpath(_text(fields, "cwd") or os.curdir)
    return Event(name, _KINDS.get(name, ""), folder, fields)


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


def _text(fields: dict[str, Any], *keys: str) -> str:
    text = next((value for key in keys if isinstance(value := fields.get(key), str)), "")
    # JSON can hold half of a surrogate pair, which no path can.
    return text if text.isascii() else text.encode(errors="replace").decode()


def _specific(event: Event, **fields: str) -> str:
    return f'{{"hookSpecificOutput": {_object(hookEventName=event.name, **fields)}}}'


def _object(**fields: str) -> str:
    pairs = (f'"{key}": "{value.translate(_JSON_ESCAPES)}"' for key, value in fields.items())
    return "{" + ", ".join(pairs) + "}"
