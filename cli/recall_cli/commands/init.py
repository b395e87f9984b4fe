"""`recall init`."""

import click

from recall import paths
from recall.git import repo as repos
from recall_cli import options, output
from recall_cli.views import claims_view


@click.command("init", epilog="Example: recall init --dir ~/Sync/recall --machine desk")
@click.option("--dir", "folder", metavar="FOLDER", help="Keep the personal vault here.")
@click.option("--machine", metavar="NAME", help="Call this machine so, not by its host name.")
@click.option("--examples", is_flag=True, help="Add a few claims to imitate.")
@options.as_json
def command(folder: str | None, machine: str | None, examples: bool, as_json: bool) -> None:
    """Create the vaults and their config files (optional).

    It sets up the personal vault and, in a repo and without --dir, the project's too.
    What is already there stays as it is. Run it on each machine that shares the personal vault.
    """
    from recall_workflows.install import new_vaults

    repo = None if folder is not None else repos.find()
    top = claims_view.top_of(repo)
    created, warnings = new_vaults.init(
        repo, folder=folder, examples=examples, machine_name=machine
    )
    for path in created:
        if as_json:
            output.record({"path": paths.shown(path, top), "action": "created"})
        else:
            output.say(f"created {paths.shown(path, top)}")
    for warning in warnings:
        output.warn(warning)
    if not created:
        output.warn("already set up; nothing changed")
