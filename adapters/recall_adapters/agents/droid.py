"""Factory Droid."""

from __future__ import annotations

from recall.instructions.agent import JSON, JSON_WITH_COMMENTS, Agent, Hooks, Reading, Server
from recall.instructions.protocol import (
    AFTER_TOOL,
    EDIT,
    PATCH,
    PROMPT,
    READ,
    SHELL,
    START,
    Protocol,
    Tool,
    usual_events,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def _obstacle(agent: Agent, folders: Sequence[str]) -> str:
    from recall_adapters.settings import peek

    places = [agent.path("settings.json"), *peek.local(folders, ".factory/settings.json")]
    if peek.setting(places, "hooksDisabled", comments=True):
        return "`hooksDisabled` is set; remove it from Droid's settings"
    # Writing ours to that file would in turn hide the user's hooks in settings.json.
    other = [agent.path("hooks.json")]
    taken = [name for name in _PROTOCOL.events if peek.setting(other, name, comments=True)]
    fix = "move those entries to `hooks` in settings.json"
    return f"hooks.json hides recall's hooks for {', '.join(taken)}; {fix}" if taken else ""


_TOOLS = {
    "Execute": Tool(SHELL, "command", success="[Process exited with code 0]"),
    "Create": Tool(EDIT, "file_path"),
    "Edit": Tool(EDIT, "file_path", old="old_str", new="new_str"),
    "ApplyPatch": Tool(PATCH, "input patch"),
    "Read": Tool(READ, "file_path", loads=True),
}
_PROTOCOL = Protocol(
    usual_events("Execute|Create|Edit|ApplyPatch", "|".join(_TOOLS)),
    _TOOLS,
    shell_setup="CLAUDE_ENV_FILE",
    may_skip_prompt=True,
    context_on=(START, PROMPT, AFTER_TOOL),
)

AGENT = Agent(
    name="droid",
    title="Factory Droid",
    folder="~/.factory",
    folder_variable="FACTORY_HOME_OVERRIDE",
    folder_suffix=".factory",
    programs=("droid",),
    shell_variables=("FACTORY_EXEC_TARGET_AUTONOMY",),
    project_file="AGENTS.md",
    user_file="AGENTS.md",
    reading=Reading(
        user=(("AGENTS.md",), ("~/.agents/AGENTS.md",)),
        project=(("CLAUDE.md",), ("AGENTS.md",)),
        below=True,
    ),
    hooks=Hooks("settings.json", JSON_WITH_COMMENTS, _PROTOCOL, obstacle=_obstacle),
    server=Server("mcp.json", JSON, extra=(("type", "stdio"),)),
    skills="~/.agents/skills",
    gaps=("Under `droid exec` it runs no prompt hook, so nothing comes beside a prompt.",),
    seen=True,
)
