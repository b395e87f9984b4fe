"""Cline. The hooks and the MCP server are those of its command line."""

from __future__ import annotations

from recall.instructions.agent import JSON, SCRIPT, Agent, Hooks, Reading, Server
from recall.instructions.protocol import EDIT, FOR_SCRIPTS, PATCH, READ, SHELL, Tool, usual_events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_OWN_FILES = (("AGENTS.md",), (".clinerules/*.md",), (".cline/rules/*.md",))


def _tailor(agent: Agent, folders: Sequence[str]) -> Reading:
    """The command line reads no other agent's file, and holds no rule back for its `paths`."""
    return agent.reading._replace(project=_OWN_FILES, scope_keys=())


_TOOLS = {
    "run_commands": Tool(SHELL, "commands command cmd", many=True),
    "editor": Tool(EDIT, "path", old="old_text", new="new_text"),
    "apply_patch": Tool(PATCH, "input"),
    "read_files": Tool(
        READ, "path files paths file_paths", partly="start_line end_line", many=True
    ),
}
_PROTOCOL = FOR_SCRIPTS._replace(
    events=usual_events("|".join(_TOOLS), "run_commands", stop=False),
    tools=_TOOLS,
)

AGENT = Agent(
    name="cline",
    title="Cline",
    folder="~/Documents/Cline",
    other_folder="~/.cline",
    programs=("cline",),
    shell_variables=("CLINE_CONNECTOR_CLI_LAUNCH",),
    project_file=".clinerules/recall.md",
    user_file="Rules/recall.global.md",
    former_user_file="Rules/recall.md",  # It hid the project's file of the same name.
    reading=Reading(
        user=(("Rules/*.md",), ("~/.agents/AGENTS.md",)),
        project=(*_OWN_FILES, (".cursorrules",), (".windsurfrules",)),
        scope_keys=("paths",),
        climbs=False,
        names_clash=True,
    ),
    tailor=_tailor,
    hooks=Hooks("~/.cline/plugins/recall.js", SCRIPT, _PROTOCOL),
    server=Server("~/.cline/data/settings/cline_mcp_settings.json", JSON),
    skills="~/.agents/skills",
    scoped_file=".clinerules/recall-{}.md",
    scoped_header="---\npaths:\n{items}\n---\n",
    gaps=(
        "It has no hook that can hold up the end of a turn, so a turn's changes are not judged.",
        "Only its command line is known to run the plugin; in an editor, expect the files alone.",
    ),
    seen=True,
)
