"""Setting up a home for tasks, and working its queue."""

import json
import os
import sys
import time
from pathlib import Path

from helpers import clients
from recall.tasks.capabilities import KNOWN
from recall.tasks.task import Task
from recall_workflows.tasks import daemon, manage
from support import RECALL, ROOT, program


def configure(box, allow=KNOWN, *, more=""):
    settings = f"tasks.allow = {json.dumps(list(allow))}\ntasks.folders = ['{box.root}/repo']\n"
    box.write(box.home / ".recall/config.toml", settings + more)


def install(box, name, script):
    box.write(box.home / ".local/bin" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    if ".local/bin" not in box.env["PATH"]:
        box.env["PATH"] = os.pathsep.join([str(box.home / ".local/bin"), box.env["PATH"]])


def obedient(box):
    """A model that does as its prompt's first line says, which is a line of shell."""
    install(box, "ollama", 'read -r line; eval "$line"')


def add(script, **fields):
    return manage.add(Task(kind="ollama", model="m", prompt=f"{script}\n", **fields)).task.id


def work():
    daemon.work(once=True, on_finish=lambda entry: None)


def result(task_id):
    return manage.show(task_id).result


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def alive(pid):
    try:
        return Path(f"/proc/{int(pid)}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def work_with_real(box, name, *, calls=(), reply="mock-reply", **gemini_settings):
    """Run the daemon with the real client `name`, and return each request to the mock model."""
    clients.set_up(box, **gemini_settings)
    if name == "ollama":
        real, variables = program("ollama"), {"OLLAMA_HOST": "MOCK_URL"}
    else:
        real, variables = program(f"pinned-{name}"), clients._LAUNCH[name](box, "")[1]
    variables.pop("GEMINI_CLI_TRUST_WORKSPACE", None)
    provider = (
        'model_providers.mock={name=\\"mock\\",base_url=\\"$URL/v1\\",env_key=\\"MOCK_KEY\\"}'
    )
    flags = f'-c model_provider=mock -c "{provider}" -c analytics.enabled=false' * (name == "codex")
    install(box, name, f'echo "$*" >> "$HOME/command-lines"\nexec "{real}" "$@" {flags}')
    path = os.pathsep.join([box.env["PATH"], str(Path(program("node")).parent)])
    job = {
        "client": name,
        "calls": calls,
        "reply": reply,
        "argv": [RECALL, "daemon", "--once"],
        "env": box.env | variables | {"URL": "MOCK_URL", "PATH": path},
    }
    mock = (sys.executable, ROOT / "tests/helpers/mock_model.py")
    sent = box.run(*clients.no_network(box), *mock, stdin=json.dumps(job)).out
    return [json.dumps(request) for request in json.loads(sent)]
