"""Windsurf, now named Devin Desktop."""

from recall.instructions.agent import Agent, Reading

AGENT = Agent(
    name="windsurf",
    title="Windsurf",
    folder="~/.codeium/windsurf",
    programs=("windsurf",),
    # Releases under either name read this folder; only the newer read `.devin/rules`.
    project_file=".windsurf/rules/recall.md",
    project_header="---\ntrigger: always_on\n---\n",
    user_file="memories/global_rules.md",
    reading=Reading(
        user=(("memories/global_rules.md",),),
        project=(("AGENTS.md",), ("CLAUDE.md",), (".devin/rules/*.md",), (".windsurf/rules/*.md",)),
        scope_keys=("globs",),
        cut_at=12_000,
    ),
    scoped_file=".windsurf/rules/recall-{}.md",
    scoped_header='---\ntrigger: glob\nglobs: "{commas}"\n---\n',
)
