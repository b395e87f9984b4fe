"""A task's grants as each client's flags. No flag turns a permission check off."""

import json
import os
from collections.abc import Collection

from recall import files
from recall_adapters.agents import codex as codex_agent
from recall_adapters.agents import gemini as gemini_agent
from recall_adapters.settings import peek, toml_edit

_CLAUDE_TOOLS: dict[str, tuple[str, ...]] = {
    "read": ("Read", "Glob", "Grep"),
    "write": ("Edit", "Write"),
    "shell": ("Bash",),
    "web": ("WebFetch", "WebSearch"),
}
# Reading in the working folder needs no approval; approving `Read` would open every other one.
_CLAUDE_APPROVED = {"write": ("Edit(./**)",), "shell": ("Bash",), "web": _CLAUDE_TOOLS["web"]}

_CODEX_NEVER = ("apps", "plugins", "browser_use", "computer_use", "image_generation", "multi_agent")
_CODEX_READING = ("shell_tool", "unified_exec", "view_image")

_GEMINI_TOOLS: dict[str, tuple[str, ...]] = {
    "read": ("read_file", "read_many_files", "glob", "grep_search", "list_directory"),
    "write": ("write_file", "replace"),
    "shell": ("run_shell_command",),
    "web": ("web_fetch", "google_web_search"),
}
_GEMINI_NEVER = (
    *("mcp_*", "discovered_tool_*", "read_mcp_resource", "list_mcp_resources"),
    *("invoke_agent", "enter_plan_mode"),
)


def claude(grants: Collection[str], scratch: str) -> list[str]:
    tools, approved = (_chosen(table, grants) for table in (_CLAUDE_TOOLS, _CLAUDE_APPROVED))
    return [
        *("--permission-mode", "dontAsk", "--strict-mcp-config", "--tools", ",".join(tools)),
        *(["--allowedTools", ",".join(approved)] if approved else []),
    ]


def codex(grants: Collection[str], scratch: str) -> list[str]:
    off = [*_CODEX_NEVER, *(() if "read" in grants else _CODEX_READING)]
    os.mkdir(temp := os.path.join(scratch, "tmp"))
    quoted = toml_edit.written(temp)
    settings = [
        'approval_policy="never"',  # It is never let out of the sandbox.
        f'web_search="{"live" if "web" in grants else "disabled"}"',
        f"sandbox_workspace_write.network_access={json.dumps('web' in grants)}",
        f"sandbox_workspace_write.writable_roots=[{quoted}]",
        "sandbox_workspace_write.exclude_slash_tmp=true",
        "sandbox_workspace_write.exclude_tmpdir_env_var=true",
        f"shell_environment_policy.set.TMPDIR={quoted}",
        *(f"features.{feature}=false" for feature in off),
        f"mcp_servers={{{_codex_servers_off()}}}",
    ]
    sandbox = "workspace-write" if "write" in grants else "read-only"
    return [f"--sandbox={sandbox}", *(word for setting in settings for word in ("-c", setting))]


def _codex_servers_off() -> str:
    """Disable each MCP server by name: they run outside the sandbox, and no flag disables all.

    A config that we cannot read is an error, as Codex might read it and start them.
    """
    path = codex_agent.AGENT.path("config.toml")
    servers = toml_edit.parse(files.read_text(path), path).get("mcp_servers")
    names = servers if isinstance(servers, dict) else ()
    return ",".join(f"{toml_edit.written(name)}={{enabled=false}}" for name in names)


def gemini(grants: Collection[str], scratch: str) -> list[str]:
    """Our denials override the user's rules, and the user's rules override our approvals.

    `--allowed-tools` would outrank a user's denial. A policy flag replaces the user's own list
    of policies, so that list is given again.
    """
    withheld = [grant for grant in _GEMINI_TOOLS if grant not in grants]
    denied = [*_GEMINI_NEVER, *_chosen(_GEMINI_TOOLS, withheld)]
    approved = _chosen(_GEMINI_TOOLS, [grant for grant in grants if grant != "read"])
    admins, users = (
        peek.strings(peek.setting([gemini_agent.AGENT.path("settings.json")], key, comments=True))
        for key in ("adminPolicyPaths", "policyPaths")
    )
    admins += (_policy(scratch, denied, "deny", "priority = 999"),)
    flags = ["--approval-mode", "default", "--allowed-mcp-server-names=no server has this name"]
    flags += [f"--admin-policy={path}" for path in admins]
    if approved:
        users = users or (gemini_agent.AGENT.path("policies"),)
        users += (_policy(scratch, approved, "allow", "priority = 0\nallowRedirection = true"),)
        flags += [f"--policy={path}" for path in users]
    return flags


def _policy(scratch: str, tools: list[str], decision: str, more: str) -> str:
    path = os.path.join(scratch, f"{decision}.toml")
    rule = f'[[rule]]\ntoolName = {json.dumps(tools)}\ndecision = "{decision}"\n{more}\n'
    files.write(path, rule.encode(), mode=0o600)
    return path


def _chosen(table: dict[str, tuple[str, ...]], grants: Collection[str]) -> list[str]:
    return [tool for grant, tools in table.items() if grant in grants for tool in tools]
