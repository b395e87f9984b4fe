"""The skills that teach an agent to use recall. Agents get links, so an upgrade reaches them."""

import os
import sys

from recall import locations
from recall.instructions.agent import Agent

NAMES = ("recall-search", "recall-remember", "recall-promote")
IN_VAULT = "adapters/skills"


def packaged(name: str) -> str:
    return os.path.join(os.path.dirname(os.path.abspath(__file__)), name)


def in_vault(name: str) -> str:
    return os.path.join(locations.personal_vault(), *IN_VAULT.split("/"), name)


def source(name: str) -> str:
    """The personal vault's copy of a skill, which the user may edit, and else the package's."""
    copy = in_vault(name)
    return copy if os.path.isfile(os.path.join(copy, "SKILL.md")) else packaged(name)


def links(agent: Agent) -> dict[str, str]:
    """Where each link goes, and the folder that it leads to. Codex skips a linked SKILL.md."""
    names = NAMES if agent.skills else ()
    return {os.path.join(agent.path(agent.skills), name): source(name) for name in names}


def link(source: str, path: str) -> None:
    try:
        os.symlink(source, path, target_is_directory=True)
    except OSError:
        if sys.platform != "win32":
            raise
        # Windows keeps symbolic links for administrators and Developer Mode, but not junctions.
        import _winapi

        _winapi.CreateJunction(source, path)


def target_of(path: str) -> str | None:
    """Where a link or junction leads, as `link` was told; None for anything else."""
    try:
        return os.readlink(path).replace("\\\\?\\UNC", "\\", 1).removeprefix("\\\\?\\")
    except (OSError, ValueError):
        return None


def is_ours(path: str) -> bool:
    """Whether `path` is a link that this or another installation of recall made."""
    target, name = target_of(path), os.path.basename(path)
    if target is None:
        return False
    if target.endswith(os.sep + os.path.join(*__name__.split("."), name)):
        return True
    vault = target.removesuffix(os.sep + os.path.join(*IN_VAULT.split("/"), name))
    in_a_vault = os.path.isdir(os.path.join(vault, "knowledge")) or not os.path.exists(path)
    return vault != target and in_a_vault
