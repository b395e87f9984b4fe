"""opencode."""

from recall.instructions.agent import Agent, Reading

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
    ),
    skills="~/.agents/skills",
)
