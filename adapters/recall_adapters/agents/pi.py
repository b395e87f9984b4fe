"""pi."""

from recall.instructions.agent import JSON, SCRIPT, Agent, Hooks, Reading, Server
from recall.instructions.protocol import (
    AFTER_TOOL,
    EDIT,
    FOR_SCRIPTS,
    PROMPT,
    READ,
    SHELL,
    START,
    Tool,
    usual_events,
)

_FILES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
_TOOLS = {
    "bash": Tool(SHELL, "command"),
    "powershell": Tool(SHELL, "command", powershell=True),
    "write": Tool(EDIT, "path"),
    "edit": Tool(EDIT, "path", old="oldText", new="newText"),
    "read": Tool(READ, "path"),
}
_PROTOCOL = FOR_SCRIPTS._replace(
    events=usual_events("bash|powershell|write|edit", "|".join(_TOOLS)),
    tools=_TOOLS,
    drops_at_sign=True,
    context_on=(START, PROMPT, AFTER_TOOL),
)

AGENT = Agent(
    name="pi",
    title="pi",
    folder="~/.pi/agent",
    folder_variable="PI_CODING_AGENT_DIR",
    shell_variables=("PI_CODING_AGENT",),
    project_file="AGENTS.md",
    user_file="AGENTS.md",
    reading=Reading(user=(_FILES,), project=(_FILES,), above_top=True),
    hooks=Hooks("extensions/recall.js", SCRIPT, _PROTOCOL),
    # By default it would offer the tools only to scripts, and some time after its start.
    server=Server("mcp.json", JSON, extra=(("exposure", "direct"),)),
    skills="~/.agents/skills",
    seen=True,
)
