"""GitHub Copilot."""

from recall.instructions.agent import Agent, Reading

AGENT = Agent(
    name="copilot",
    title="GitHub Copilot",
    folder="~/.copilot",
    folder_variable="COPILOT_HOME",
    programs=("copilot",),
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
        scope_keys=("applyTo",),
        imports=True,
    ),
    scoped_file=".github/instructions/recall-{}.instructions.md",
    scoped_header='---\napplyTo: "{commas}"\n---\n',
)
