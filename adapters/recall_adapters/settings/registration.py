"""Our hooks and MCP server in an agent's settings: text in, text out."""

import json
import re
import sys
from collections.abc import Sequence
from typing import Any

from recall.errors import BadFile
from recall.instructions.agent import JSON_WITH_COMMENTS, TOML, Agent
from recall_adapters.settings import json_edit, launcher, peek, toml_edit

HOOKS, SERVER = "hooks", "mcp"
SERVER_NAME = "recall"

_PROGRAM = r"(?:^|[\s/\\'\"])recall(?:\.exe|_cli)?['\"]?"


class ByHand(Exception):
    """The file is sound, but only its owner can put our entry in or take it out."""


def places(agent: Agent) -> dict[str, tuple[str, ...]]:
    """Each settings file, with the parts that belong in it."""
    found: dict[str, tuple[str, ...]] = {}
    if agent.hooks:
        found[agent.path(agent.hooks.file)] = (HOOKS,)
    if server := agent.server:
        path = agent.path((agent.moved and server.file_if_moved) or server.file)
        found[path] = (*found.get(path, ()), SERVER)
    return found


def parse(agent: Agent, part: str, text: str, path: str) -> dict[str, Any]:
    """The settings in `text`. Raises BadFile where the agent could not read them either."""
    syntax = _syntax(agent, part)
    if syntax == TOML:
        return toml_edit.parse(text, path)
    comments = syntax == JSON_WITH_COMMENTS
    return json_edit.parse(text, path, comments=comments) if text.strip() else {}


def added(agent: Agent, parts: Sequence[str], text: str, path: str) -> str:
    """`text` with exactly one current copy of each of our entries."""
    for part in parts:
        if _syntax(agent, part) != TOML and not text.strip():
            text = "{\n}\n"
        text = (_with_hooks if part == HOOKS else _with_server)(agent, text, path)
    return text


def removed(agent: Agent, parts: Sequence[str], text: str, path: str) -> str:
    """`text` without our entries, and without the tables that held nothing else."""
    for part in reversed(parts):
        settings = parse(agent, part, text, path)
        if part == HOOKS:
            while ours := our_hooks(settings.get("hooks")):
                text = _without_hook(text, settings, *ours[-1])
                settings = parse(agent, part, text, path)
        elif agent.server and our_server(agent, settings):
            keys = (agent.server.table, SERVER_NAME)
            if agent.server.syntax == TOML:
                text = _checked(toml_edit.remove(text, keys))
            else:
                text = _pruned(text, settings, keys)
    return text


def snippet(agent: Agent, parts: Sequence[str]) -> str:
    """What to add to a file by hand."""
    return added(agent, parts, "", "").strip()


def hook_command(agent: Agent) -> str:
    """It ends well whatever happens: Gemini blocks every prompt on a hook whose program is gone."""
    words = ("hook", "--agent", agent.name)
    if sys.platform != "win32":
        return f"{launcher.shell_line(*words)} || true"
    quoted = (
        launcher.shell_line if agent.hooks and agent.hooks.git_bash else launcher.powershell_line
    )
    return f"{quoted(*words)}; exit 0"  # The PowerShell that Windows comes with has no `||`.


def events(agent: Agent) -> dict[str, str]:
    """Each event that we answer, with the tools for which we do; empty for all."""
    if not (hooks := agent.hooks):
        return {}
    return {hooks.start: "", hooks.prompt: "", hooks.tool: hooks.matcher, **dict(hooks.more_events)}


def lacking(agent: Agent, settings: dict[str, Any]) -> list[str]:
    """The events without a hook of ours, and those whose hook misses some of its tools."""
    groups = {e: settings["hooks"][e][group] for e, group, _ in our_hooks(settings.get("hooks"))}
    found = []
    for event, matcher in events(agent).items():
        if event not in groups:
            found.append(event)
        elif tools := _unmatched(groups[event], matcher):
            found.append(f"{event} for {', '.join(tools)}")
    return found


def _unmatched(group: dict[str, Any], matcher: str) -> list[str]:
    """A matcher that is more than a list of names is the user's own, and is taken on trust."""
    present = str(group.get("matcher") or "")
    if not matcher or not re.fullmatch(r"[\w|]+", present):
        return []
    return [tool for tool in matcher.split("|") if tool not in present.split("|")]


def our_hooks(hooks: object) -> list[tuple[str, int, int]]:
    """The event, group and position of each handler that calls `recall hook`."""
    return [
        (event, group, index)
        for event, groups in (hooks.items() if isinstance(hooks, dict) else ())
        for group, fields in enumerate(_listed(groups))
        for index, handler in enumerate(_listed(peek.below(fields, "hooks")))
        if re.search(_PROGRAM + r" hook --agent\b", str(peek.below(handler, "command")))
    ]


def our_server(agent: Agent, settings: dict[str, Any]) -> dict[str, Any] | None:
    entry = peek.below(settings, agent.server.table, SERVER_NAME) if agent.server else None
    words = [str(peek.below(entry, "command")), *peek.strings(peek.below(entry, "args"))]
    return entry if re.search(_PROGRAM + " mcp$", " ".join(words)) else None


def _with_hooks(agent: Agent, text: str, path: str) -> str:
    """Entries are appended or edited where they are, as Codex ties its trust to their position."""
    assert agent.hooks
    handler = {"type": "command", "command": hook_command(agent), "timeout": agent.hooks.timeout}
    for event, matcher in events(agent).items():
        while True:
            settings = parse(agent, HOOKS, text, path)
            ours = [place for place in our_hooks(settings.get("hooks")) if place[0] == event]
            if len(ours) < 2:
                break
            text = _without_hook(text, settings, *ours[-1])
        # Someone else's hook in our group must not start to run for more tools.
        group_of = settings["hooks"][event][ours[0][1]] if ours else {}
        if (tools := _unmatched(group_of, matcher)) and len(group_of["hooks"]) > 1:
            text, ours = _without_hook(text, settings, *ours[0]), []
            settings = parse(agent, HOOKS, text, path)
        if ours:
            _, group, index = ours[0]
            if tools:
                wider = "|".join([group_of["matcher"], *tools])
                text = json_edit.put(text, ("hooks", event, group, "matcher"), wider)
            keys = ("hooks", event, group, "hooks", index, "command")
            if settings["hooks"][event][group]["hooks"][index]["command"] != handler["command"]:
                text = json_edit.put(text, keys, handler["command"])
            continue
        entry = {**({"matcher": matcher} if matcher else {}), "hooks": [handler]}
        table = _expect(settings, "hooks", dict, text, path)
        groups = _expect(table or {}, event, list, text, path)
        if table is None:
            text = json_edit.put(text, ["hooks"], {event: [entry]})
        elif groups is None:
            text = json_edit.put(text, ["hooks", event], [entry])
        else:
            text = json_edit.put(text, ["hooks", event, len(groups)], entry)
    return text


def _without_hook(text: str, settings: dict[str, Any], event: str, group: int, index: int) -> str:
    if len(settings["hooks"][event][group]["hooks"]) > 1:
        return json_edit.remove(text, ("hooks", event, group, "hooks", index))
    return _pruned(text, settings, ("hooks", event, group))


def _with_server(agent: Agent, text: str, path: str) -> str:
    """An entry that is there already keeps every key but its command."""
    assert agent.server
    settings, keys = parse(agent, SERVER, text, path), (agent.server.table, SERVER_NAME)
    table = _expect(settings, agent.server.table, dict, text, path)
    program, *args = launcher.command()
    fields: dict[str, object] = {"command": program, "args": [*args, "mcp"]}
    if old := our_server(agent, settings):
        fields = {key: value for key, value in fields.items() if old.get(key) != value}
    elif table and SERVER_NAME in table:
        raise ByHand(f"another MCP server has the name `{SERVER_NAME}`, so give ours another")
    else:
        fields |= agent.server.extra
    if agent.server.syntax == TOML:
        return _checked(toml_edit.put(text, keys, fields)) if fields else text
    if table is None:
        return json_edit.put(text, keys[:1], {SERVER_NAME: fields})
    if old is None:
        return json_edit.put(text, keys, fields)
    for key, value in fields.items():
        text = json_edit.put(text, (*keys, key), value)
    return text


def _pruned(text: str, settings: Any, keys: Sequence[str | int]) -> str:
    """Remove the value under `keys`, and each parent that this would leave empty."""
    keep = 1
    for depth, key in enumerate(keys[:-1], 2):
        settings = settings[key]
        keep = depth if len(settings) > 1 else keep
    return json_edit.remove(text, keys[:keep])


def _expect(table: dict[str, Any], key: str, kind: type, text: str, path: str) -> Any:
    value = table.get(key)
    if value is None or isinstance(value, kind):
        return value
    line = text.count("\n", 0, max(text.find(json.dumps(key)), 0)) + 1
    wanted = "a list" if kind is list else "an object"
    raise BadFile(path, line, f"`{key}` must be {wanted}; change it and run the command again")


def _checked(text: str | None) -> str:
    if text is None:
        raise ByHand("recall cannot edit it without changing other lines")
    return text


def _syntax(agent: Agent, part: str) -> str:
    place = agent.hooks if part == HOOKS else agent.server
    assert place
    return place.syntax


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
