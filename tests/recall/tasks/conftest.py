import subprocess
from importlib.util import find_spec

import pytest

from helpers import homes
from support import RECALL, need


@pytest.fixture
def home(box, monkeypatch):
    """A box that allows every capability, and whose `ollama` runs its prompt as shell."""
    need(find_spec("dbos"), "the tasks extra")
    homes.configure(box)
    homes.obedient(box)
    monkeypatch.setenv("PATH", box.env["PATH"])
    return box


@pytest.fixture
def start_daemon():
    """Starts `recall daemon` in a box, and ends it after the test."""
    started = []

    def start(box, *flags, prefix=(), env=None):
        with (box.root / "daemon.log").open("a") as log:
            options = {"env": box.env | (env or {}), "stdout": log, "stderr": log}
            started.append(subprocess.Popen([*prefix, RECALL, "daemon", *flags], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
