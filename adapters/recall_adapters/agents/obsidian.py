"""Obsidian, in which a person reads the claims."""

from recall.instructions.agent import Agent

AGENT = Agent(name="obsidian", title="Obsidian", pages=True)
