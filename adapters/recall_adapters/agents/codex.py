"""Codex."""

from __future__ import annotations

import os

from recall.instructions.agent import JSON, TOML, Agent, Hooks, Reading, Server
from recall.instructions.protocol import PATCH, SHELL, Protocol, Tool, usual_events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_APPROVAL = "start `codex`, run /hooks, and trust recall's hooks"

# Codex passes a server no variable that is not named, and these decide where recall's files are.
_VARIABLES = (
    "RECALL_HOME RECALL_CONFIG_DIR XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME CLAUDE_CONFIG_DIR"
    " CLAUDE_PERSONAL_ONLY WORKFLOW_PERSONAL_ACCOUNT CLAUDE_WORK_TREE CLAUDE_WORK_CONFIG_DIR"
).split()


def _tailor(agent: Agent, folders: Sequence[str]) -> Reading:
    from recall_adapters.settings import peek

    reading, user = agent.reading, agent.path("config.toml")
    # A blank override hides nothing at user level, although it does in a project.
    if not (peek.data(agent.path("AGENTS.override.md")) or b"").strip():
        reading = reading._replace(user=((agent.user_file,),))
    if b"untrusted" in (peek.data(user) or b"") and _trust(user, folders) == "untrusted":
        return reading._replace(project=())
    local = peek.local(folders, ".codex/config.toml", within=folders)
    local = [path for path in local if b"project_doc" in (peek.data(path) or b"")]
    configs = [user, *local] if local and _trust(user, folders) == "trusted" else [user]
    others = peek.strings(peek.setting(configs, "project_doc_fallback_filenames"))
    limit = peek.setting(configs, "project_doc_max_bytes")
    return reading._replace(
        project=() if limit == 0 else ((*reading.project[0], *others),),
        shared_bytes=limit if isinstance(limit, int) else reading.shared_bytes,
    )


def _trust(config: str, folders: Sequence[str]) -> str | None:
    from recall_adapters.settings import peek

    projects = peek.setting([config], "projects")
    levels = (peek.below(projects, folder, "trust_level") for folder in reversed(folders))
    return next(filter(None, levels), None)


def _obstacle(agent: Agent, folders: Sequence[str]) -> str:
    from recall_adapters.settings import hook_entries, peek

    config, path = [agent.path("config.toml")], agent.path("hooks.json")
    if fault := peek.bom_fault(path):
        return fault
    if peek.setting(config, "features", "hooks") is False:
        return "`features.hooks` is false; remove that from Codex's config.toml"
    states, hooks = peek.setting(config, "hooks", "state"), peek.setting([path], "hooks")
    spellings = (path, os.path.join(os.path.realpath(agent.path()), "hooks.json"))
    for event, keys, _, group in hook_entries.ours({"hooks": hooks}):
        label = "".join(f"_{c.lower()}" if c.isupper() else c for c in event).lstrip("_")
        found = [peek.below(states, f"{name}:{label}:{keys[2]}:{keys[-1]}") for name in spellings]
        digest = _digest(label, group, int(keys[-1])) if keys[3:] else ""
        state = next((s for s in found if peek.below(s, "trusted_hash") == digest), None)
        if state is None or state.get("enabled") is False:
            return f"Codex skips {'disabled' if state else 'untrusted'} hooks; {_APPROVAL}"
    return ""


def _digest(label: str, group: dict[str, Any], index: int) -> str:
    """The hash to which Codex binds the user's trust in one hook."""
    import json
    from hashlib import sha256

    handler = {"async": False, "timeout": 600, **group["hooks"][index]}
    identity = {**group, "event_name": label, "hooks": [handler]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"


_SHELL = Tool(SHELL, "command cmd")
_PROTOCOL = Protocol(
    usual_events("", "Bash", subagents=True),
    dict.fromkeys(("Bash", "shell", "shell_command", "exec_command"), _SHELL)
    | {"apply_patch": Tool(PATCH, "command input patch")},
    counts_bytes=True,
)

AGENT = Agent(
    name="codex",
    title="Codex",
    folder="~/.codex",
    folder_variable="CODEX_HOME",
    programs=("codex",),
    shell_variables=(
        "CODEX_THREAD_ID",
        "CODEX_SANDBOX",
        "CODEX_SANDBOX_NETWORK_DISABLED",
        "CODEX_CI",
    ),
    project_file="AGENTS.md",
    user_file="AGENTS.md",
    reading=Reading(
        user=(("AGENTS.override.md", "AGENTS.md"),),
        project=(("AGENTS.override.md", "AGENTS.md"),),
        shared_bytes=32 * 1024,
    ),
    tailor=_tailor,
    hooks=Hooks("hooks.json", JSON, _PROTOCOL, approval=_APPROVAL, obstacle=_obstacle),
    server=Server("config.toml", TOML, "mcp_servers", extra=(("env_vars", _VARIABLES),)),
    skills="~/.agents/skills",
    seen=True,
)
