"""Every file that may hold a block from an earlier compile, whatever `targets` says now."""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from recall.instructions.agent import Agent
from recall.locations import PROJECT_VAULT
from recall_compiler import targets
from recall_compiler.tree import Tree, resolve


class Place(NamedTuple):
    """`header` is the frontmatter that we would have given the file, or its template.

    `scoped_for` names the agent, if it is a file of scoped rules.
    """

    header: str = ""
    scoped_for: str = ""


def find(tree: Tree, known: Sequence[Agent], wanted: Sequence[str] = ()) -> dict[str, Place]:
    """By their resolved names. They need not exist."""
    named = dict.fromkeys((*wanted, *targets.USUAL, *targets.listed(tree)), Place())
    for agent in known:
        if agent.project_file:
            named[agent.project_file] = Place(agent.project_header)
        if agent.scoped_file:
            start, _, end = agent.scoped_file.partition("{}")
            found = (n for n in _children(tree, start) if n.startswith(start) and n.endswith(end))
            named |= dict.fromkeys(found, Place(agent.scoped_header, agent.name))
    real = {resolve(tree, name): place for name, place in named.items()}
    places = {name: p for name, p in real.items() if name and targets.may_hold_block(name)}
    for name in (f"{PROJECT_VAULT}/INDEX.md", *_children(tree, f"{PROJECT_VAULT}/topics/")):
        if name.endswith(".md") and resolve(tree, name) == name:
            places[name] = Place()
    return places


def _children(tree: Tree, start: str) -> list[str]:
    folder = posixpath.dirname(start)
    return sorted(tree.under(folder)) if resolve(tree, folder) == folder else []
