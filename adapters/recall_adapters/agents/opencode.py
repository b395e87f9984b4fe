"""opencode."""

from recall.instructions.agent import LOOSE_JSON, SCRIPT, Agent, Hooks, Reading, Server
from recall.instructions.protocol import (
    AFTER_TOOL,
    EDIT,
    FOR_SCRIPTS,
    PATCH,
    PROMPT,
    READ,
    SHELL,
    START,
    Tool,
    usual_events,
)

_EDIT = Tool(EDIT, "filePath", old="oldString", new="newString")
_TOOLS = {
    "bash": Tool(SHELL, "command"),
    "write": _EDIT,
    "edit": _EDIT,
    "apply_patch": Tool(PATCH, "patchText"),
    "read": Tool(READ, "filePath", loads=True),
}
_PROTOCOL = FOR_SCRIPTS._replace(
    events=usual_events("bash|write|edit|apply_patch", "|".join(_TOOLS), stop=False),
    tools=_TOOLS,
    context_on=(START, PROMPT, AFTER_TOOL),
)

AGENT = Agent(
    name="opencode",
    title="opencode",
    folder="~/.config/opencode",
    folder_variable="XDG_CONFIG_HOME",
    folder_suffix="opencode",
    programs=("opencode",),
    shell_variables=("OPENCODE",),
    project_file="AGENTS.md",
    user_file="AGENTS.md",
    reading=Reading(
        user=(("AGENTS.md", "~/.claude/CLAUDE.md"),),
        project=(("AGENTS.md", "CLAUDE.md"),),
        below=True,
        one_name=True,
    ),
    hooks=Hooks("plugins/recall.js", SCRIPT, _PROTOCOL),
    server=Server("opencode.json", LOOSE_JSON, "mcp", extra=(("type", "local"),), one_list=True),
    skills="~/.agents/skills",
    gaps=(
        "It has no hook that can hold up the end of a turn, so a turn's changes are not judged.",
    ),
    seen=True,
)
