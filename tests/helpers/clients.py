"""The real Claude Code, Codex and Gemini CLI, headless, with only loopback and a throwaway HOME."""

import json
import os
import shlex
import sys
from pathlib import Path

from support import need, program

NAMES = ("claude", "codex", "gemini")
KEY = "dummy-key-for-the-mock"
SHELL = {
    "claude": ("Bash", "command"),
    "codex": ("exec_command", "cmd"),
    "gemini": ("run_shell_command", "command"),
}
MCP_PREFIX = {"claude": "mcp__recall__", "codex": "mcp__recall__", "gemini": "mcp_recall_"}


def shell(name, command):
    tool, field = SHELL[name]
    return tool, {field: command}


def no_network(box):
    """A command prefix under which nothing but a loopback of its own can be reached."""
    user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    unshare = [program("unshare"), "--net", *user]
    need(box.run(*unshare, "true", code=None).code == 0, "network namespaces")
    return unshare


def run(box, name, *, prompt="hello", calls=(), cwd=None, flags=(), env=None):
    """The text of each request that the client sent to its model."""
    argv, variables = _LAUNCH[name](box, prompt)
    path = os.pathsep.join([box.env["PATH"], str(Path(program("node")).parent)])
    job = {
        "client": name,
        "calls": calls,
        "argv": [program(f"pinned-{name}"), *argv, *flags],
        "env": box.env | {"PATH": path} | variables | (env or {}),
    }
    mock = Path(__file__).with_name("mock_model.py")
    result = box.run(*no_network(box), sys.executable, mock, cwd=cwd, stdin=json.dumps(job))
    requests = ["\n".join(_strings(body)) for body in json.loads(result.out)]
    assert len(requests) > len(calls), result.err
    return requests


def _claude(box, prompt):
    return ["-p", prompt, "--allowedTools", "Bash,mcp__recall"], {
        "ANTHROPIC_BASE_URL": "MOCK_URL",
        "ANTHROPIC_API_KEY": KEY,
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": box.env["TMPDIR"],
    }


def _codex(box, prompt):
    settings = [
        'model_provider="mock"',
        'model_providers.mock={name="mock",base_url="MOCK_URL/v1",env_key="MOCK_KEY"}',
        "analytics.enabled=false",
        "check_for_update_on_startup=false",
        # Codex waits a second for a server, and the mock answers sooner than any model.
        "mcp_optional_startup_grace_ms=30000",
    ]
    # Its shell is a login shell, whose PATH comes from the profile.
    box.write(box.home / ".profile", f"PATH={shlex.quote(box.env['PATH'])}\n")
    options = [word for setting in settings for word in ("-c", setting)]
    return ["exec", "--skip-git-repo-check", *options, prompt], {"MOCK_KEY": KEY}


def set_up(box, **gemini_settings):
    """Give the user all three agents. Gemini has settings for which there is no flag."""
    for name in NAMES:
        (box.home / f".{name}").mkdir(exist_ok=True)
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    text = json.dumps(settings | gemini_settings, indent=2)
    box.write(box.home / ".gemini/settings.json", f"// Gemini allows comments.\n{text}\n")


def _gemini(box, prompt):
    return ["-p", prompt, "--approval-mode", "yolo"], {
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "GOOGLE_GEMINI_BASE_URL": "MOCK_URL",
        "GEMINI_API_KEY": KEY,
        "GEMINI_MODEL": "gemini-2.5-pro",  # A fixed model avoids the routing request.
    }


_LAUNCH = {"claude": _claude, "codex": _codex, "gemini": _gemini}


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
