"""The agents' records, in the terms of the compiler."""

from __future__ import annotations

from recall.instructions.agent import Agent
from recall_adapters import agents
from recall_compiler.reader import Reader


def every() -> list[Reader]:
    """A reader for each agent that can be named in `targets`.

    A plugin's agent has none: a tracked file must not depend on what one machine has installed.
    """
    return [_reader(agent) for agent in agents.built_in() if agent.project_file or agent.pages]


def _reader(agent: Agent) -> Reader:
    """It takes nothing from the agent's settings, which differ from one machine to the next."""
    reading = agent.reading
    return Reader(
        name=agent.name,
        file=agent.project_file,
        header=agent.project_header,
        slots=reading.project,
        fallback=reading.fallback,
        imports=reading.imports,
        cut_at=reading.cut_at,
        scoped_file=agent.scoped_file,
        scoped_header=agent.scoped_header,
        loader=agent.loader,
        pages=agent.pages,
    )
