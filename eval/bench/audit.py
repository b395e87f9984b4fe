"""The benchmark's audit: a repo with guards of each kind, many commits and many transcripts."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import cache

from recall import locations, stamps

from . import corpus
from .scenes import Scenes
from .workspace import BenchError, Sample, Workspace

_COMMITS, _TRANSCRIPTS, _CALLS, _START = 500, 40, 50, 1_700_000_000
_GUARDS = {
    "text": "deny_text: legacy\\(",
    "command": "deny_commands: npm install",
    "path": "deny_paths: gen/**",
    "change": "paths: api/**\nrequire_paths: docs/**",
    "tests": "require_commands: pytest",
}
_LINES = ("npm install x", "echo 1 > src/a.py", "git commit -am work", "cd src && ls", "pytest -q")


def audit(times: int) -> Callable[[Scenes, int], Sample]:
    """An audit of `times` the usual number of commits and transcripts."""

    def step(scenes: Scenes, turn: int) -> Sample:
        sample = _history(scenes, times).recall("audit", "--json")
        broken = {row["id"]: row["broken"] for row in map(json.loads, sample.out.splitlines())}
        commits, calls = _commits(scenes, times), _transcripts(scenes, times) * _CALLS
        expected = dict.fromkeys(("text", "path", "change"), commits // 10)
        if broken != expected | dict.fromkeys(("command", "tests"), calls // len(_LINES)):
            raise BenchError(f"the audit counted {broken}")
        return sample

    return step


def _commits(scenes: Scenes, times: int) -> int:
    return times * 10 * scenes.scaled(_COMMITS // 10)


def _transcripts(scenes: Scenes, times: int) -> int:
    return times * 2 * scenes.scaled(_TRANSCRIPTS // 2)


@cache
def _history(scenes: Scenes, times: int) -> Workspace:
    space = scenes.empty(f"audit-{times}")
    for name, guard in _GUARDS.items():
        text = f"---\nmodality: must\n{guard}\n---\n\n{scenes.rule()}\n"
        corpus.write(space.repo / f".recall/facts/{name}.md", text)
    space.run("git", "symbolic-ref", "HEAD", "refs/heads/main")
    stream = "".join(map(_commit, range(_commits(scenes, times))))
    space.run("git", "fast-import", "--quiet", stdin=stream)
    top = str(space.repo.resolve())
    for n in range(_transcripts(scenes, times)):
        folder = ".codex/sessions" if n % 2 else f".claude/projects/{locations.slug(top)}"
        records: list[dict[str, object]] = [{"type": "session_meta", "payload": {"cwd": top}}]
        for call in range(n * _CALLS, (n + 1) * _CALLS):
            made = (_codex if n % 2 else _claude)(f"call{call}", _LINES[call % len(_LINES)], top)
            records += [{"timestamp": stamps.utc(_START + call), **record} for record in made]
        corpus.write_records(space.home / folder / f"{n}.jsonl", records)
    return space


def _commit(n: int) -> str:
    """Of every ten commits, one breaks each of the three guards on files."""
    folder = {1: "gen", 2: "api"}.get(n % 10, "src")
    text = "".join(f"value{line} = {n}\n" for line in range(40))
    text += f"legacy({n})\n" if n % 10 == 0 else ""
    return (
        f"commit refs/heads/main\ncommitter Bench <bench@example.invalid> {_START + n} +0000\n"
        f"data 4\nwork\nM 644 inline {folder}/f{n % 200}.py\ndata {len(text)}\n{text}\n"
    )


def _claude(name: str, line: str, top: str) -> list[dict[str, object]]:
    call = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": line}}
    result = {"type": "tool_result", "tool_use_id": name, "content": "output\n" * 200}
    return [
        {"type": "assistant", "cwd": top, "message": {"content": [call]}},
        {"type": "user", "cwd": top, "message": {"content": [result]}},
    ]


def _codex(name: str, line: str, top: str) -> list[dict[str, object]]:
    item = {"type": "CommandExecution", "id": name, "command": ["bash", "-lc", line], "cwd": top}
    item |= {"status": "completed", "aggregated_output": "output\n" * 200}
    return [{"type": "event_msg", "payload": {"type": "item_completed", "item": item}}]
