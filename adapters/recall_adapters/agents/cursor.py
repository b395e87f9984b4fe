"""Cursor."""

from recall.instructions.agent import Agent, Reading

AGENT = Agent(
    name="cursor",
    title="Cursor",
    folder="~/.cursor",
    programs=("cursor", "cursor-agent"),
    shell_variables=("CURSOR_AGENT",),
    project_file=".cursor/rules/recall.mdc",
    project_header="---\nalwaysApply: true\n---\n",
    reading=Reading(
        project=(("AGENTS.md",), ("CLAUDE.md",), (".cursor/rules/*.mdc",)),
        scope_keys=("globs",),
    ),
    scoped_file=".cursor/rules/recall-{}.mdc",
    # Cursor's own examples leave the globs unquoted, although YAML would reject some of them.
    scoped_header="---\nglobs: {commas}\nalwaysApply: false\n---\n",
)
