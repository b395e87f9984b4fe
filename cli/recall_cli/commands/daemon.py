"""`recall daemon`."""

import os
import signal
import sys
from contextlib import suppress

import click

from recall import extras
from recall_cli import options


@click.command("daemon", epilog="Example: recall daemon --once")
@click.option("--once", is_flag=True, help="Run what is queued, try each machine once, and exit.")
@options.as_json
def command(once: bool, as_json: bool) -> None:
    """Run queued tasks, and exchange tasks with other machines.

    It opens no port. `recall schedule install --daemon` keeps it running.
    """
    extras.require("tasks", "dbos")
    from recall.secrets import passphrase
    from recall.tasks.queue import QueuedTask
    from recall_adapters.settings import launcher
    from recall_cli.views import task_view
    from recall_workflows.tasks import daemon

    env = passphrase.environment_without()
    if len(env) < len(os.environ) and os.name == "posix":
        # Restart without the passphrase: a task can read its parent's original environment.
        flags = [flag for flag, given in (("--once", once), ("--json", as_json)) if given]
        line = [*launcher.command(), "daemon", *flags]
        os.execve(line[0], line, env)

    def on_finish(entry: QueuedTask) -> None:
        with suppress(OSError):  # A closed stdout must not lose the task's result.
            task_view.line(entry, as_json=as_json)
            sys.stdout.flush()

    # Ctrl-C needs no cleanup, because the queue survives a kill.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    daemon.work(once=once, on_finish=on_finish)
