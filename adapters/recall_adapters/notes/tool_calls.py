"""The tool calls that ran, from the transcripts that Claude Code and Codex keep. Read-only.

A call that a hook, the client or the user refused is left out, and so is a damaged line.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from glob import escape, glob
from typing import Any, NamedTuple
from urllib.parse import unquote

from recall import limits
from recall.index import sources
from recall.instructions.protocol import TOOL
from recall_adapters import agents
from recall_adapters.hook_protocol import Event
from recall_adapters.notes import log_lines
from recall_adapters.notes.log_lines import Json
from recall_adapters.settings import peek
from recall_adapters.settings.peek import below

_SLUG_START = 200
"""Claude Code ends a longer folder name with a hash."""
_CODEX_STATUS = re.compile(
    r'(?m)^(?:Exit code: |Process exited with code )(\d+)|"exit_code": ?(\d+)'
)
_CODEX_STARTED = ("Process running with session ID", "Success. Updated")
_LAST_SECOND = 2**32

_Timed = Iterator[tuple[float, Json]]


class Step(NamedTuple):
    """A tool call, or without an `event` the end of a turn.

    `key` is the same in each copy of the step, as a forked conversation has.
    """

    time: float
    key: str
    event: Event | None = None
    passed: bool = True


class Transcript(NamedTuple):
    """One conversation, with its subagents' files after its own. It began in `folder`."""

    files: list[str]
    folder: str
    reader: Callable[[_Timed], Iterator[Step]]

    def steps(self, warnings: list[str]) -> list[Step]:
        steps: list[Step] = []
        for path in self.files:
            damaged: list[int] = []
            steps += self.reader(_records(path, damaged))
            if damaged:
                warnings.append(log_lines.warning(path, damaged))
        return sorted(steps, key=lambda step: step.time)


def transcripts(account: str, tops: Sequence[str], since: float) -> Iterator[Transcript]:
    """Those written to after `since` that may be about these work trees: check their `folder`."""
    starts = {slug[:_SLUG_START] for top in tops for slug in sources.slugs(top)}
    projects = os.path.join(escape(account), "projects")
    for path in sorted({p for start in starts for p in glob(f"{projects}/{start}*/*.jsonl")}):
        if _written(path) >= since:
            helpers = glob(f"{escape(path.removesuffix('.jsonl'))}/**/*.jsonl", recursive=True)
            yield Transcript([path, *sorted(helpers)], _first_folder(path), _claude_steps)
    for path in _codex_logs(".jsonl", since):
        yield Transcript([path], _first_folder(path), _codex_steps)


def compressed(since: float) -> list[str]:
    """The logs that Codex has compressed, which are not read. They may be about any folder."""
    return _codex_logs(".jsonl.zst", since)


def _codex_logs(ending: str, since: float) -> list[str]:
    codex = agents.get("codex")
    folders = [codex.path(name) for name in ("sessions", "archived_sessions")] if codex else []
    found = (sorted(glob(f"{escape(folder)}/**/*{ending}", recursive=True)) for folder in folders)
    return [path for paths in found for path in paths if _written(path) >= since]


def _claude_steps(records: _Timed) -> Iterator[Step]:
    calls: dict[str, Step] = {}
    end, folder = None, ""
    for time, record in records:
        folder = _folder(record.get("cwd")) or folder
        if record.get("type") == "assistant" and not record.get("isSidechain"):
            ended = below(record, "message", "stop_reason") == "end_turn"
            end = Step(time, f"end {time}") if ended else None
        elif record.get("type") == "user" and end and not record.get("isMeta"):
            yield end  # Only now, as a hook may have sent the agent back.
            end = None
        for block in peek.listed(below(record, "message", "content")):
            if below(block, "type") == "tool_use":
                name = str(block.get("id"))
                event = _event(block.get("name"), block.get("input"), folder)
                calls[name] = Step(time, f"{name} {time}", event)
            elif below(block, "type") == "tool_result" and (
                call := calls.pop(str(block.get("tool_use_id")), None)
            ):
                if not block.get("is_error"):
                    yield _as_applied(call, record.get("toolUseResult"))
                elif re.match(r"(?:Error: )?Exit code", _text(block.get("content"))):
                    yield call._replace(passed=False)
    yield from calls.values()  # Nothing has refused these.
    if end:
        yield end


def _as_applied(call: Step, result: object) -> Step:
    """An edit as the lines that it really changed, where Claude Code lists them."""
    hunks, name = below(result, "structuredPatch"), below(result, "filePath")
    if not (call.event and hunks and isinstance(hunks, list) and isinstance(name, str)):
        return call
    patch = _patch(name, "\n".join(_text(below(hunk, "lines")) for hunk in hunks))
    return call._replace(event=_event("apply_patch", patch, call.event.folder))


def _codex_steps(records: _Timed) -> Iterator[Step]:
    """Codex lists what ran as items. Its older versions have only the model's calls."""
    calls: dict[str, Step] = {}
    listed, folder = set(), ""
    for time, record in records:
        payload = record.get("payload")
        if not isinstance(payload, dict):
            continue
        kind, name = payload.get("type"), str(payload.get("call_id"))
        if record.get("type") in ("session_meta", "turn_context"):
            folder = _folder(payload.get("cwd")) or folder
        elif kind == "task_complete":
            yield Step(time, f"end {payload.get('turn_id') or time}")
        elif kind == "item_completed" and (step := _codex_item(payload.get("item"), time, folder)):
            listed.add(step.key)
            yield step
        elif kind in ("function_call", "custom_tool_call"):
            given = log_lines.parsed(_text(payload.get("arguments"))) or payload.get("input")
            calls[name] = Step(time, f"{name} {time}", _event(payload.get("name"), given, folder))
        elif kind in ("function_call_output", "custom_tool_call_output") and name in calls:
            output = _text(payload.get("output"))
            if status := _CODEX_STATUS.search(output):
                calls[name] = calls[name]._replace(passed=(status[1] or status[2]) == "0")
            elif not any(words in output for words in _CODEX_STARTED):
                del calls[name]
    yield from (step for name, step in calls.items() if name not in listed)


def _codex_item(item: Any, time: float, folder: str) -> Step | None:
    kind, status = below(item, "type"), below(item, "status")
    if kind == "CommandExecution" and status in ("completed", "failed"):
        place = unquote(_text(item.get("cwd")).removeprefix("file://"))
        place = _folder(re.sub(r"^/(?=\w:)", "", place)) or folder
        event = _event("shell", {"command": item.get("command")}, place)
        return Step(time, str(item.get("id")), event, status == "completed")
    if kind == "FileChange" and status == "completed" and isinstance(item.get("changes"), dict):
        parts = []
        for name, change in item["changes"].items():
            lines = _text(below(change, "unified_diff"))
            if below(change, "type") == "add":
                lines = re.sub("(?m)^", "+", _text(change.get("content")))
            if moved := _text(below(change, "move_path")):
                parts.append(_patch(name, ""))
            parts.append(_patch(moved or name, lines))
        return Step(time, str(item.get("id")), _event("apply_patch", "\n".join(parts), folder))
    return None


def _patch(name: str, lines: str) -> str:
    # A line of context must not be taken for a header.
    changed = (line for line in lines.split("\n") if line.startswith(("+", "-")))
    return "\n".join([f"*** Update File: {name}", *changed])


def _event(tool: object, given: Any, folder: str) -> Event:
    words = below(given, "command")
    if isinstance(words, list) and words[-2:-1] in (["-lc"], ["-c"], ["-Command"]):
        given = given | {"command": words[-1]}  # The shell is the client's, not the agent's.
    return Event("", TOOL, folder, {"tool_name": tool, "tool_input": given})


def _first_folder(path: str) -> str:
    places = (_folder(r.get("cwd") or below(r, "payload", "cwd")) for _, r in _records(path, []))
    return next(filter(None, places), "")


def _records(path: str, damaged: list[int]) -> _Timed:
    """Each record with its time, or with the last time that is known."""
    time = _written(path)
    if not os.path.isfile(path):
        return
    try:
        with open(path, "rb") as file:
            lines = iter(lambda: file.readline(limits.FILE_BYTES), b"")
            for record in log_lines.records(lines, damaged):
                time = _seconds(record.get("timestamp")) or time
                yield time, record
    except OSError:
        return


def _seconds(stamp: object) -> float:
    try:
        seconds = datetime.fromisoformat(str(stamp)).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0
    return seconds if 0 < seconds < _LAST_SECOND else 0


def _written(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0


def _folder(value: object) -> str:
    return value if isinstance(value, str) and os.path.isabs(value) and value.isprintable() else ""


def _text(content: object) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (below(part, "text") or part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))
