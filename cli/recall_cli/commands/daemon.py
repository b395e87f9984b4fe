"""`recall daemon`."""

from __future__ import annotations

import os
import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from recall import extras
from recall_cli import options

if TYPE_CHECKING:
    from recall.tasks.task import Task, TaskResult


@click.command("daemon", epilog="Example: recall daemon --once")
@click.option("--once", is_flag=True, help="Run what is queued, try each machine once, and exit.")
@options.as_json
def command(once: bool, as_json: bool) -> None:
    """Run queued tasks, and exchange tasks with other machines.

    It opens no port. `recall schedule install --daemon` keeps it running.
    """
    extras.require("tasks", "dbos")
    from recall.secrets import passphrase
    from recall_adapters.settings import launcher
    from recall_cli.views import task_view
    from recall_workflows.tasks import daemon

    env = passphrase.environment_without()
    if len(env) < len(os.environ) and os.name == "posix":
        # A task could read the environment that its parent started with, however we changed it.
        line = [*launcher.command(), "daemon", *["--once"] * once, *["--json"] * as_json]
        os.execve(line[0], line, env)

    def on_finish(task: Task, result: TaskResult) -> None:
        with suppress(OSError):  # A log that nobody reads any more must not cost a result.
            task_view.line(task, result, as_json=as_json)
            sys.stdout.flush()

    # Stopping is the same as being killed, which it has to survive anyway.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    daemon.work(once=once, on_finish=on_finish)
