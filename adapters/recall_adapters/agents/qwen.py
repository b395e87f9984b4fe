"""Qwen Code."""

from __future__ import annotations

from recall.instructions.agent import JSON_WITH_COMMENTS, Agent, Hooks, Reading, Server
from recall.instructions.protocol import (
    AFTER_TOOL,
    EDIT,
    PROMPT,
    READ,
    SHELL,
    START,
    STOP,
    Protocol,
    Tool,
    usual_events,
)
from recall_adapters.settings import peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def _setting(agent: Agent, folders: Sequence[str], *keys: str) -> object:
    local = peek.local(folders, ".qwen/settings.json")
    return peek.setting([agent.path("settings.json"), *local], *keys, comments=True)


def _tailor(agent: Agent, folders: Sequence[str]) -> Reading:
    """The names are read in place of QWEN.md and AGENTS.md."""
    reading = agent.reading
    slots = tuple((name,) for name in peek.strings(_setting(agent, folders, "context", "fileName")))
    if not slots:
        return reading
    user = tuple(slot for slot in slots if slot in reading.user)
    return reading._replace(user=user, project=(*slots, reading.project[-1]))


def _obstacle(agent: Agent, folders: Sequence[str]) -> str:
    off = _setting(agent, folders, "disableAllHooks")
    return "`disableAllHooks` is set; remove it from Qwen Code's settings" if off else ""


_TOOLS = {
    "run_shell_command": Tool(SHELL, "command", folder="directory"),
    "monitor": Tool(SHELL, "command", folder="directory", background=True),
    "write_file": Tool(EDIT, "file_path"),
    "edit": Tool(EDIT, "file_path"),
    "notebook_edit": Tool(EDIT, "notebook_path", new="new_source"),
    "read_file": Tool(READ, "file_path"),
}
_PROTOCOL = Protocol(
    usual_events(
        "run_shell_command|monitor|write_file|edit|notebook_edit", "|".join(_TOOLS), stop=False
    )
    | {"PostToolUseFailure": (AFTER_TOOL, "run_shell_command"), "Stop": (STOP, "")},
    _TOOLS,
    context_on=(START, PROMPT, AFTER_TOOL),
    can_ask=True,
)

AGENT = Agent(
    name="qwen",
    title="Qwen Code",
    folder="~/.qwen",
    folder_variable="QWEN_HOME",
    programs=("qwen",),
    shell_variables=("QWEN_CODE",),
    project_file="AGENTS.md",
    user_file="QWEN.md",
    reading=Reading(
        user=(("QWEN.md",), ("AGENTS.md",)),
        project=(("QWEN.md",), ("AGENTS.md",), (".qwen/rules/*.md",)),
        scope_keys=("paths",),
        imports=True,
    ),
    tailor=_tailor,
    hooks=Hooks("settings.json", JSON_WITH_COMMENTS, _PROTOCOL, 10_000, obstacle=_obstacle),
    server=Server("settings.json", JSON_WITH_COMMENTS),
    skills="~/.agents/skills",
    gaps=("It writes `<` and `>` in a hook's text as `&lt;` and `&gt;`.",),
    seen=True,
)
