"""`recall project`."""

import click

from recall import locations, paths
from recall.git import repo as repos
from recall_cli import options, output


@click.command("project", epilog="Example: recall project link api")
@click.argument("action", required=False, type=click.Choice(["link", "unlink"]))
@click.argument("name", required=False)
@options.as_json
def command(action: str | None, name: str | None, as_json: bool) -> None:
    """Show or change which private claims belong to this repo.

    `link NAME` ties the repo to that project's private claims, as after a rename or for a fork.
    `unlink` parts them. No claim is moved or deleted.
    """
    from recall.vault import layers, projects
    from recall_workflows.claims import private_folder

    if (action == "link") != (name is not None):
        raise click.UsageError("`link` takes a project's name, and `unlink` takes none")
    repo, vault = repos.require(), locations.personal_vault()
    if name is not None:
        private_folder.link(repo, name)
    elif action:
        private_folder.unlink(repo)
    known = projects.known_name(vault, repo)
    folder = paths.shown(layers.private_layer(known).folder) if known else None
    remotes = (projects.remotes(vault, known) if known else []) or projects.keys(repo)
    shown_name = known or projects.natural_name(repo)
    if as_json:
        output.record(
            {"name": shown_name, "linked": bool(known), "remotes": remotes, "path": folder}
        )
        return
    output.say("project: ", ("bold", shown_name))
    output.say(f"remotes: {', '.join(remotes) or 'none'}")
    output.say(f"private claims: {folder or 'none yet'}")
    if not known and (others := projects.names(vault)):
        output.say(f"to share another's, `recall project link NAME`: {', '.join(others)}")
