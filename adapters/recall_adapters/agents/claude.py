"""Claude Code."""

from __future__ import annotations

from recall.instructions.agent import JSON, Agent, Hooks, Reading, Server
from recall.instructions.protocol import EDIT, READ, SHELL, Guest, Protocol, Tool, usual_events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_WHICH_FILES = ("pluginConfigs", "agents-md@builtin", "options", "instructionFiles")


def _tailor(agent: Agent, folders: Sequence[str]) -> Reading:
    from recall_adapters.settings import peek

    reading = agent.reading
    if peek.setting([agent.path("settings.json")], *_WHICH_FILES) == "claude-md-and-agents-md":
        return reading._replace(project=(*reading.project, (reading.fallback,)), fallback="")
    return reading


def _obstacle(agent: Agent, folders: Sequence[str]) -> str:
    from recall_adapters.settings import peek

    local = peek.local(folders, ".claude/settings.json", ".claude/settings.local.json")
    if peek.setting([agent.path("settings.json"), *local], "disableAllHooks"):
        return "`disableAllHooks` is set; remove it from Claude Code's settings"
    return ""


_TOOLS = {
    "Bash": Tool(SHELL, "command"),
    "PowerShell": Tool(SHELL, "command", powershell=True),
    "Write": Tool(EDIT, "file_path", loads=True),
    "Edit": Tool(EDIT, "file_path", loads=True),
    "MultiEdit": Tool(EDIT, "file_path"),
    "NotebookEdit": Tool(EDIT, "notebook_path file_path", new="new_source"),
    "Read": Tool(READ, "file_path", loads=True),
    "Monitor": Tool(SHELL, "command", background=True),
}
_PROTOCOL = Protocol(
    usual_events("|".join(_TOOLS), "Bash|PowerShell", subagents=True),
    _TOOLS,
    guests=(
        Guest("cursor", "cursor_version"),
        Guest("copilot", "timestamp hookEventName", unless_set="CLAUDE_PROJECT_DIR"),
    ),
    can_ask=True,
    reads_files_after_start=True,
    bare_subagents=("Explore", "Plan"),
)

AGENT = Agent(
    name="claude",
    title="Claude Code",
    folder="~/.claude",
    folder_variable="CLAUDE_CONFIG_DIR",
    programs=("claude",),
    shell_variables=("CLAUDECODE",),
    project_file="CLAUDE.md",
    user_file="CLAUDE.md",
    reading=Reading(
        user=(("CLAUDE.md",), ("rules/*.md",)),
        project=(
            ("CLAUDE.md",),
            (".claude/CLAUDE.md",),
            (".claude/rules/*.md",),
            ("CLAUDE.local.md",),
        ),
        above_top=True,
        below=True,
        fallback="AGENTS.md",
        scope_keys=("paths",),
        imports=True,
        imports_stay_below=True,
        drops_comments=True,
        dropped_over=4 * 1024 * 1024,
    ),
    tailor=_tailor,
    hooks=Hooks("settings.json", JSON, _PROTOCOL, git_bash=True, obstacle=_obstacle),
    server=Server("~/.claude.json", JSON, extra=(("type", "stdio"),), file_if_moved=".claude.json"),
    skills="skills",
    scoped_file=".claude/rules/recall-{}.md",
    scoped_header="---\npaths:\n{items}\n---\n",
    seen=True,
)
