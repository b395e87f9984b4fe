"""Our handlers among the hooks of an agent's JSON settings."""

import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from recall.instructions.agent import Agent, Hooks
from recall_adapters.settings import json_edit, launcher, peek

Parse = Callable[[str], dict[str, Any]]


class Handler(NamedTuple):
    """`keys` lead to it from the top. `group` has its matcher, and may be the handler itself."""

    event: str
    keys: tuple[str | int, ...]
    command: str
    group: dict[str, Any]


def command(agent: Agent) -> str:
    """It ends well whatever happens: Gemini blocks every prompt on a hook whose program is gone."""
    words = ("hook", "--agent", agent.name)
    if sys.platform != "win32":
        return f"{launcher.shell_line(*words)} || true"
    quoted = (
        launcher.shell_line if agent.hooks and agent.hooks.git_bash else launcher.powershell_line
    )
    return f"{quoted(*words)}; exit 0"  # The PowerShell that Windows comes with has no `||`.


def ours(settings: dict[str, Any], table: str = "hooks") -> list[Handler]:
    """Each handler that calls `recall hook`."""
    found = []
    events = settings.get(table)
    for event, groups in events.items() if isinstance(events, dict) else ():
        for at, group in enumerate(peek.listed(groups)):
            inner = enumerate(peek.listed(peek.below(group, "hooks")))
            for keys, handler in [((), group), *((("hooks", n), each) for n, each in inner)]:
                line = str(peek.below(handler, "command"))
                if re.search(launcher.PROGRAM + r" hook --agent\b", line):
                    found.append(Handler(event, (table, event, at, *keys), line, group))
    return found


def lacking(hooks: Hooks, handlers: list[Handler]) -> list[str]:
    """The events without a hook of ours, and those whose hook misses some of its tools."""
    groups = {handler.event: handler.group for handler in handlers}
    found = []
    for event, matcher in hooks.protocol.matchers().items():
        if event not in groups:
            found.append(event)
        elif tools := _unmatched(groups[event], matcher):
            found.append(f"{event} for {', '.join(tools)}")
    return found


def added(agent: Agent, text: str, path: str, parse: Parse) -> str:
    """Entries are appended or edited where they are, as Codex ties its trust to their position."""
    assert agent.hooks
    hooks, line = agent.hooks, command(agent)
    handler = {"type": "command", "command": line, "timeout": hooks.timeout}
    for key, value in hooks.extra:
        text = text if key in parse(text) else json_edit.put(text, [key], value)
    for event, matcher in hooks.protocol.matchers().items():
        while True:
            settings = parse(text)
            found = [each for each in ours(settings, hooks.table) if each.event == event]
            tools = _unmatched(found[0].group, matcher) if found else []
            # Someone else's hook in our group must not start to run for more tools.
            if not (found[1:] or (tools and _has_company(found[0]))):
                break
            text = _without(text, settings, found[-1])
        if found:
            _, keys, old, group = found[0]
            if tools:
                wider = "|".join([group["matcher"], *tools])
                text = json_edit.put(text, (*keys[:3], "matcher"), wider)
            text = text if old == line else json_edit.put(text, (*keys, "command"), line)
            continue
        entry: dict[str, object] = {"matcher": matcher} if matcher else {}
        entry |= handler if event in hooks.ungrouped else {"hooks": [handler]}
        table = json_edit.expect(settings, hooks.table, dict, text, path)
        groups = json_edit.expect(table or {}, event, list, text, path)
        if table is None:
            text = json_edit.put(text, [hooks.table], {event: [entry]})
        elif groups is None:
            text = json_edit.put(text, [hooks.table, event], [entry])
        else:
            text = json_edit.put(text, [hooks.table, event, len(groups)], entry)
    return text


def removed(hooks: Hooks, text: str, parse: Parse) -> str:
    while found := ours(settings := parse(text), hooks.table):
        text = _without(text, settings, found[-1])
    return text


def _unmatched(group: dict[str, Any], matcher: str) -> list[str]:
    """A matcher that is more than a list of names is the user's own, and is taken on trust."""
    present = group.get("matcher")
    if not (matcher and isinstance(present, str) and re.fullmatch(r"[\w|]+", present)):
        return []
    return [tool for tool in matcher.split("|") if tool not in present.split("|")]


def _has_company(handler: Handler) -> bool:
    return len(peek.listed(handler.group.get("hooks"))) > 1


def _without(text: str, settings: dict[str, Any], handler: Handler) -> str:
    if _has_company(handler):
        return json_edit.remove(text, handler.keys)
    return json_edit.pruned(text, settings, handler.keys[:3])
