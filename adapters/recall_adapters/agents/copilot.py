"""GitHub Copilot. Its command line and VS Code run the same hooks."""

from __future__ import annotations

from recall.instructions.agent import JSON, Agent, Hooks, Reading, Server
from recall.instructions.protocol import EDIT, PATCH, READ, SHELL, Protocol, Tool, usual_events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def _tailor(agent: Agent, folders: Sequence[str]) -> Reading:
    """Of Claude Code's folder, the command line reads the rules and not CLAUDE.md."""
    slots = [slot for slot in agent.reading.project if slot != (".claude/CLAUDE.md",)]
    return agent.reading._replace(project=(*slots, (".claude/rules/*.md",)))


_EDIT = Tool(EDIT, "path", whole="file_text", old="old_str", new="new_str")
_TOOLS = {
    "Bash": Tool(SHELL, "command", success="completed with exit code 0>"),
    "Write": _EDIT,
    "Edit": _EDIT,
    "Read": Tool(READ, "path", partly="view_range", loads=True),
}
_EDITOR_EDIT = Tool(EDIT, "filePath", old="oldString", new="newString code", parts="replacements")
_EDITOR_TOOLS = {
    "run_in_terminal": Tool(SHELL, "command"),
    "create_file": _EDITOR_EDIT,
    "replace_string_in_file": _EDITOR_EDIT,
    "multi_replace_string_in_file": _EDITOR_EDIT,
    "insert_edit_into_file": _EDITOR_EDIT,
    "apply_patch": Tool(PATCH, "input"),
    "read_file": Tool(READ, "filePath", partly="startLine endLine"),
}
"""VS Code calls a hook for every tool, whatever its matcher."""


def _both(keys: str) -> str:
    """The command line takes an answer's keys at the top, and VS Code one level down."""
    return f'{{{keys}, "hookSpecificOutput": {{"hookEventName": %(event)s, {keys}}}}}'


_PROTOCOL = Protocol(
    usual_events("|".join(_TOOLS), "Bash", subagents=True),
    _TOOLS | _EDITOR_TOOLS,
    event_by_key=(("agentName", "SubagentStart"),),
    session="parent_agent_id session_id sessionId",
    tool_result="tool_result.text_result_for_llm tool_response",
    context=_both('"additionalContext": %(text)s'),
    decision=_both('"permissionDecision": %(level)s, "permissionDecisionReason": %(text)s'),
    go_on=_both('"decision": "block", "reason": %(text)s'),
    can_ask=True,
    full_subagents=("general-purpose",),
)

AGENT = Agent(
    name="copilot",
    title="GitHub Copilot",
    folder="~/.copilot",
    folder_variable="COPILOT_HOME",
    programs=("copilot",),
    shell_variables=("COPILOT_CLI", "COPILOT_AGENT"),
    project_file=".github/copilot-instructions.md",
    user_file="copilot-instructions.md",
    reading=Reading(
        user=(("copilot-instructions.md",), ("instructions/*.instructions.md",)),
        project=(
            (".github/copilot-instructions.md",),
            (".github/instructions/*.instructions.md",),
            ("AGENTS.md",),
            ("CLAUDE.md",),
            (".claude/CLAUDE.md",),
            ("GEMINI.md",),
        ),
        below=True,
        scope_keys=("applyTo",),
        imports=True,
        no_imports_in=("GEMINI.md",),
        repeats_imports=True,
        drops_equal_files=True,
    ),
    tailor=_tailor,
    hooks=Hooks("hooks/recall.json", JSON, _PROTOCOL),
    server=Server("mcp-config.json", JSON),
    skills="~/.agents/skills",
    scoped_file=".github/instructions/recall-{}.instructions.md",
    scoped_header='---\napplyTo: "{commas}"\n---\n',
    seen=True,
)
