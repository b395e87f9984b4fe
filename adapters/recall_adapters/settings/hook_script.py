"""The plugin that we write for a client whose hooks are JavaScript. It only calls `recall hook`."""

import json
from importlib import resources

from recall.instructions.agent import Agent
from recall_adapters.settings import launcher, peek

_MARK = "// Written by `recall install`"
_SETTINGS = "const RECALL = "


def text_for(agent: Agent, command: list[str] | None = None) -> str:
    assert agent.hooks
    settings = {
        "command": command or [*launcher.command(), "hook", "--agent", agent.name],
        "seconds": agent.hooks.timeout,
        "events": agent.hooks.protocol.matchers(),
    }
    folder = resources.files("recall_adapters.agents") / "scripts"
    parts = ((folder / f"{name}.js").read_text("utf-8") for name in ("ask", agent.name))
    head = f"{_MARK}, which replaces any edit. It calls `recall hook --agent {agent.name}`."
    return "\n".join([head, f"{_SETTINGS}{json.dumps(settings)}\n", *parts])


def is_ours(text: str) -> bool:
    return text.startswith(_MARK)


def command_in(text: str) -> list[str]:
    """What our plugin runs; nothing if the file is another's, or damaged."""
    settings = peek.parsed(text.partition(_SETTINGS)[2].partition("\n")[0])
    return [*peek.strings(peek.below(settings, "command"))] if is_ours(text) else []
