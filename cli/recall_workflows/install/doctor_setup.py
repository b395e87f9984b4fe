"""Whether an agent's hooks, MCP server and skills are in place and would run."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from recall import extras, files
from recall.errors import BadFile, StorageError
from recall.finding import Finding
from recall.instructions.agent import Agent
from recall_adapters import skills
from recall_adapters.settings import launcher, registration
from recall_adapters.settings.registration import HOOKS, Registered

ACTIVE, MISSING, BROKEN, INACTIVE, UNSUPPORTED = (
    "active", "missing", "broken", "inactive", "unsupported",
)  # fmt: skip


class Setup(NamedTuple):
    """The state of each part. INACTIVE hooks are registered, but untrusted or switched off."""

    hooks: str
    mcp: str
    skills: str
    findings: list[Finding]
    is_new: bool
    """Whether it takes hooks or a server, and has no entry of ours."""


def examine(agent: Agent, folders: Sequence[str]) -> Setup:
    states = dict.fromkeys(Setup._fields[:3], UNSUPPORTED)
    findings, is_new = [], bool(agent.hooks or agent.server)
    for path, parts in registration.places(agent).items():
        for part in parts:
            try:
                text = files.read_text(path)
                ours = registration.registered(agent, part, text, path)
            except (BadFile, StorageError) as error:
                line, cause = getattr(error, "line", 1), getattr(error, "cause", error)
                states[part], is_new = BROKEN, False
                findings.append(Finding(path, line, "bad-settings", str(cause), error=True))
                continue
            found = _hooks(agent, ours, folders) if part == HOOKS else _server(agent, ours)
            states[part], code, message = found
            is_new = is_new and not ours.programs
            findings += [Finding(path, 1, code, message)] if code else []
    if links := skills.links(agent):
        lost = [path for path in links if not os.path.isfile(os.path.join(path, "SKILL.md"))]
        states["skills"] = MISSING if lost else ACTIVE
        if lost:
            message = f"{len(lost)} of recall's {len(links)} skills are missing; {_install(agent)}"
            findings.append(Finding(agent.path(agent.skills), 1, "skills-missing", message))
    return Setup(**states, findings=list(dict.fromkeys(findings)), is_new=is_new)


def _hooks(agent: Agent, ours: Registered, folders: Sequence[str]) -> tuple[str, str, str]:
    assert agent.hooks
    if ours.lacking:
        cause = f"hooks missing: {', '.join(ours.lacking)}; {_install(agent)}"
        return MISSING, "hooks-missing", cause
    if program := _gone(ours):
        return BROKEN, "hooks-broken", f"the hooks run {program}, which is gone; {_install(agent)}"
    if agent.hooks.obstacle and (obstacle := agent.hooks.obstacle(agent, folders)):
        return INACTIVE, "hooks-inactive", obstacle
    if ours.doubled:
        return ACTIVE, "hooks-doubled", f"a hook is registered twice; {_install(agent)}"
    return ACTIVE, "", ""


def _server(agent: Agent, ours: Registered) -> tuple[str, str, str]:
    if not ours.programs:
        extra = "to have it, add recall's `mcp` extra and " if extras.missing("mcp") else ""
        cause = f"the MCP server is not registered; {extra}{_install(agent)}"
        return MISSING, "mcp-missing", cause
    if program := _gone(ours):
        cause = f"the MCP server is {program}, which is gone; {_install(agent)}"
        return BROKEN, "mcp-broken", cause
    if ours.disabled:
        return INACTIVE, "mcp-inactive", "the MCP server has `enabled = false`; remove that line"
    return ACTIVE, "", ""


def _gone(ours: Registered) -> str:
    return next(filter(None, map(launcher.gone, dict.fromkeys(ours.programs))), "")


def _install(agent: Agent) -> str:
    return f"run `recall install {agent.name}`"
