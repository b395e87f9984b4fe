"""Gemini CLI."""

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
    TOOL,
    Protocol,
    Tool,
)
from recall_adapters.settings import peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_USUAL = ("AGENTS.md", "CLAUDE.md")


def _setting(agent: Agent, folders: Sequence[str], *keys: str) -> object:
    local = peek.local(folders, ".gemini/settings.json")
    return peek.setting([agent.path("settings.json"), *local], *keys, comments=True)


def _tailor(agent: Agent, folders: Sequence[str]) -> Reading:
    names = peek.strings(_setting(agent, folders, "context", "fileName"))
    # The names are read beside GEMINI.md, and not in its place.
    slots = tuple((name,) for name in dict.fromkeys((*names, agent.user_file)))
    # Of the user's files, a repo may have us read only those that are instructions by their name.
    own = (*peek.strings(_setting(agent, (), "context", "fileName")), agent.user_file, *_USUAL)
    return agent.reading._replace(user=tuple(s for s in slots if s[0] in own), project=slots)


def _obstacle(agent: Agent, folders: Sequence[str]) -> str:
    if fault := peek.bom_fault(agent.path("settings.json")):
        return fault
    if _setting(agent, folders, "hooksConfig", "enabled") is False:
        return "`hooksConfig.enabled` is false; remove that from Gemini's settings"
    disabled = peek.strings(_setting(agent, folders, "hooksConfig", "disabled"))
    if any("hook --agent gemini" in command for command in disabled):
        return "`hooksConfig.disabled` lists them; take them off that list in Gemini's settings"
    return ""


_PROTOCOL = Protocol(
    {
        "SessionStart": (START, ""),
        "BeforeAgent": (PROMPT, ""),
        "BeforeTool": (TOOL, "run_shell_command|write_file|replace"),
        "AfterTool": (AFTER_TOOL, "run_shell_command|write_file|replace|read_file"),
        "AfterAgent": (STOP, ""),
    },
    {
        "run_shell_command": Tool(SHELL, "command", folder="dir_path directory"),
        "write_file": Tool(EDIT, "file_path", loads=True),
        "replace": Tool(EDIT, "file_path", loads=True),
        "read_file": Tool(
            READ, "file_path absolute_path", partly="offset limit start_line end_line", loads=True
        ),
    },
    prompt_after="</hook_context>",
    drops_at_sign=True,
    context_on=(START, PROMPT, AFTER_TOOL),
    decision='{"decision": %(level)s, "reason": %(text)s}',
    cap=60_000,
    expands_mentions=True,
)

AGENT = Agent(
    name="gemini",
    title="Gemini CLI",
    folder="~/.gemini",
    folder_variable="GEMINI_CLI_HOME",
    folder_suffix=".gemini",
    programs=("gemini",),
    shell_variables=("GEMINI_CLI",),
    project_file="GEMINI.md",
    user_file="GEMINI.md",
    reading=Reading(user=(("GEMINI.md",),), project=(("GEMINI.md",),), below=True, imports=True),
    tailor=_tailor,
    hooks=Hooks("settings.json", JSON_WITH_COMMENTS, _PROTOCOL, 10_000, obstacle=_obstacle),
    server=Server("settings.json", JSON_WITH_COMMENTS),
    skills="../.agents/skills",
    seen=True,
)
