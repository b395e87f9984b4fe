"""`recall pack`."""

import re
import sys

import click

from recall.errors import FOUND_SOMETHING
from recall.git import repo as repos
from recall.locations import PROJECT_FACTS
from recall_cli import options, output


@click.group("pack", epilog="Example: recall pack add safe-git")
def command() -> None:
    """Follow the rules of another repository."""


@command.command("add", epilog="Example: recall pack add git@example.com:team/rules.git --ref v2")
@click.argument("url")
@click.option("--ref", default="", help="A branch, tag or commit. By default, the default branch.")
@click.option("--name", default="", help="What to call it here. By default, its repository's name.")
@click.option("--folder", default=PROJECT_FACTS, help="Where that repository has its claims.")
@options.as_json
def add(url: str, ref: str, name: str, folder: str, as_json: bool) -> None:
    """Copy a repository's live claims into .recall/packs/, and compile.

    URL is a git URL, a path, or safe-git, which comes with recall. Add a pack again to move it
    to another ref or folder.
    """
    from recall_cli.views import pack_view
    from recall_workflows.packs import manage

    repo = repos.require()
    change = manage.to_add(repo, url, ref, folder, name, pack_view.announce)
    displaced = manage.displaced(repo, [change])
    outcome = manage.apply(repo, "add", [change])
    pack_view.print_changes([change], displaced, repo.top, as_json=as_json)
    pack_view.print_outcome(outcome, repo.top, as_json=as_json)
    if re.match("https?://[^/]*@", url):
        output.warn("the login in the URL was not saved; give it to git's credential helper")


@command.command("update", epilog="Example: recall pack update --check")
@click.argument("name", default="")
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 if a pack is behind.")
@click.option("--yes", is_flag=True, help="Do not ask on a terminal.")
@options.as_json
def update(name: str, check: bool, yes: bool, as_json: bool) -> int:
    """Show what changed in each pack's source, and apply that.

    On a terminal it asks first.
    """
    from recall_cli.views import pack_view
    from recall_workflows.packs import manage

    repo = repos.require()
    changes = manage.to_update(repo, name, pack_view.announce)
    if not changes:
        output.warn(pack_view.NO_PACKS)
        return 0
    displaced, behind = manage.displaced(repo, changes), any(c.writes for c in changes)
    asks = behind and not (yes or as_json) and bool(sys.stdin) and sys.stdin.isatty()
    if check or asks:
        pack_view.print_changes(changes, displaced, repo.top, as_json=as_json, done=False)
        sys.stdout.flush()
    if check:
        return FOUND_SOMETHING if behind else 0
    if asks and not click.confirm("Apply this?", err=True):
        output.note("nothing was changed")
        return 0
    outcome = manage.apply(repo, "update", changes)
    if not asks:
        pack_view.print_changes(changes, displaced, repo.top, as_json=as_json)
    pack_view.print_outcome(outcome, repo.top, as_json=as_json)
    return 0


@command.command("list", epilog="Example: recall pack list")
@options.as_json
def list_(as_json: bool) -> None:
    """List this repo's packs, with its overrides and opt-outs. No host is asked."""
    from recall_cli.views import pack_view
    from recall_workflows.packs import manage

    packs = manage.installed(repos.require())
    for pack in packs:
        pack_view.print_installed(pack, as_json=as_json)
    if not packs:
        output.warn(pack_view.NO_PACKS)


@command.command("remove", epilog="Example: recall pack remove safe-git")
@click.argument("name")
@options.as_json
def remove(name: str, as_json: bool) -> None:
    """Take a pack's claims out of this repo. The project's own overrides stay."""
    from recall_cli.views import pack_view
    from recall_workflows.packs import manage

    repo = repos.require()
    change = manage.to_remove(repo, name)
    displaced = manage.displaced(repo, [change])
    outcome = manage.apply(repo, "remove", [change])
    pack_view.print_changes([change], displaced, repo.top, as_json=as_json)
    pack_view.print_outcome(outcome, repo.top, as_json=as_json)
