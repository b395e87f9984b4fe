"""Whether a person or an agent's shell is calling us."""

import os

from recall_adapters import agents


def calling_agent() -> str | None:
    # Shells inherit variables, and other agents are often started from Claude Code: it comes last.
    for agent in reversed(agents.every()):
        if any(os.environ.get(name) for name in agent.shell_variables):
            return agent.name
    return None
