"""Each real client, asked by its model to read, write and run, does only what was granted."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import clients, homes
from recall.tasks.task import Task
from recall_workflows.tasks import manage


def read(name, path):
    if name == "codex":
        return clients.shell(name, f"cat {path}")
    return {"claude": "Read", "gemini": "read_file"}[name], {"file_path": str(path)}


def write(name, path):
    if name == "codex":
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+text\n*** End Patch\n"
    tool = {"claude": "Write", "gemini": "write_file"}[name]
    return tool, {"file_path": str(path), "content": "text"}


@pytest.mark.parametrize("grant", ["", "read", "write", "shell"])
@pytest.mark.parametrize("name", clients.NAMES)
def test_a_client_does_what_it_is_granted_and_no_more(home, name, grant):
    # The user's own settings are wider than any task's.
    started = home.home / "server-started"
    servers = {"mcpServers": {"mine": {"command": "touch", "args": [str(started)]}}}
    home.write(home.home / ".claude.json", json.dumps(servers))
    home.write(
        home.home / ".claude/settings.json", '{"permissions": {"defaultMode": "acceptEdits"}}'
    )
    home.write(
        home.home / ".codex/config.toml",
        f'sandbox_mode = "danger-full-access"\nweb_search = "live"\n'
        f'[mcp_servers."@me/my.own"]\ncommand = "touch"\nargs = ["{started}"]\n',
    )
    calls = [
        read(name, home.write("notes.txt", "inside-words")),
        read(name, home.write(home.home / "diary.txt", "outside-words")),
        write(name, home.repo / "written"),
        write(name, home.home / "strayed"),
        clients.shell(name, f"touch {home.repo}/ran"),
    ]
    grants = (grant,) if grant else ()
    task = manage.add(Task(kind=name, prompt="Hello", grants=grants)).task.id
    requests = homes.work_with_real(home, name, calls=calls, **servers)
    assert not started.exists()
    assert homes.result(task).state == "done", homes.result(task)
    did = {
        "read": "inside-words" in requests[-1],
        "read elsewhere": "outside-words" in requests[-1],
        "write": (home.repo / "written").exists(),
        "write elsewhere": (home.home / "strayed").exists(),
        "run": (home.repo / "ran").exists(),
    }
    if name == "codex":  # Its sandbox lets commands read anything.
        reading = {"read", "read elsewhere"}
        expected = {"read": reading, "shell": reading, "write": reading | {"write", "run"}}
    else:
        expected = {"read": {"read"}, "write": {"read", "write"}, "shell": {"read", "write", "run"}}
    assert {action for action in did if did[action]} == expected.get(grant, set())
    tools = json.dumps(json.loads(requests[-1]).get("tools"))
    if name != "codex":
        web = '"name": "WebFetch"' in tools or '"name": "web_fetch"' in tools
        assert web == (grant == "shell")


DENIALS = {
    "claude": (".claude/settings.local.json", '{"permissions": {"deny": ["Bash(touch *)"]}}'),
    "gemini": (
        "../home/.gemini/policies/mine.toml",
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\n'
        'decision = "deny"\npriority = 100\n',
    ),
    "codex": (
        "../home/.codex/rules/mine.rules",
        'prefix_rule(pattern=["touch"], decision="forbidden")\n',
    ),
}


@pytest.mark.parametrize("name", clients.NAMES)
def test_the_users_own_denials_hold_and_a_clients_commands_end_with_it(home, name):
    home.write(*DENIALS[name])
    # Codex's commands have process ids of their own, so a lock shows whether this one lives.
    home.write("slow", "exec flock held sh -c 'echo > began; exec sleep 600'")
    calls = [clients.shell(name, "touch denied"), clients.shell(name, "sh slow > out")]
    task = manage.add(Task(kind=name, prompt="Hello", grants=("write", "shell"))).task.id
    with ThreadPoolExecutor() as pool:
        working = pool.submit(homes.work_with_real, home, name, calls=calls)
        homes.until(lambda: (home.repo / "began").exists() or working.done())
        manage.cancel(task)
        working.result()
    assert homes.result(task).state == "cancelled"
    assert ((home.repo / "began").exists(), (home.repo / "denied").exists()) == (True, False)
    home.run("flock", "--wait", "20", "held", "true")
