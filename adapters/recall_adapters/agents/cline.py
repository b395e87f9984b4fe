"""Cline."""

from recall.instructions.agent import Agent, Reading

AGENT = Agent(
    name="cline",
    title="Cline",
    folder="~/Documents/Cline",
    programs=("cline",),
    project_file=".clinerules/recall.md",
    user_file="Rules/recall.md",
    reading=Reading(
        user=(("Rules/*.md",), ("~/.agents/AGENTS.md",)),
        project=(
            ("AGENTS.md",),
            (".clinerules/*.md",),
            (".cline/rules/*.md",),
            (".cursorrules",),
            (".windsurfrules",),
        ),
        scope_keys=("paths",),
    ),
    scoped_file=".clinerules/recall-{}.md",
    scoped_header="---\npaths:\n{items}\n---\n",
)
