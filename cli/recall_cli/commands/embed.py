"""`recall embed`, `embed enable`, `embed disable` and `embed status`."""

import click

from recall.errors import FOUND_SOMETHING
from recall.git import repo
from recall_cli import options, output, progress


@click.group(
    "embed",
    invoke_without_command=True,
    subcommand_metavar="[COMMAND]",
    epilog="Example: recall embed && recall eval report --compare",
)
@click.option("--full", is_flag=True, help="Rebuild from nothing.")
@options.as_json
@click.pass_context
def command(context: click.Context, full: bool, as_json: bool) -> None:
    """Build or refresh the vectors for search by meaning.

    Search uses them only after `recall embed enable`.
    """
    if verb := context.invoked_subcommand:
        if full or as_json:
            raise click.UsageError(f"give options after `{verb}`", context)
        return
    from recall_cli.views import embed_view
    from recall_workflows import embed

    here = repo.require()
    with progress.Bar("embedding") as bar:
        built = embed.build(here, full=full, progress=bar.show)
    embed_view.built(built, enabled=embed.is_enabled(here), as_json=as_json)


@command.command(epilog="Example: recall embed enable --force")
@click.argument("file", required=False)
@click.option("--force", is_flag=True, help="Switch over whatever the golden queries show.")
@options.as_json
def enable(file: str | None, force: bool, as_json: bool) -> int:
    """Switch search over, if the golden queries gain by it.

    The verdict must call for embeddings too. FILE is docs/recall-eval.jsonl by default.
    """
    from recall_cli.views import embed_view
    from recall_workflows import embed

    here = repo.require()
    with progress.Bar("embedding") as bar:
        decision = embed.enable(here, file, force=force, progress=bar.show)
    embed_view.decision(decision, enabled=embed.is_enabled(here), as_json=as_json)
    return FOUND_SOMETHING if decision.refusal else 0


@command.command(epilog="Example: recall embed disable")
@options.as_json
def disable(as_json: bool) -> None:
    """Switch search back to keywords, and keep the vectors."""
    from recall_workflows import embed

    changed = embed.disable(repo.require())
    if as_json:
        output.record({"enabled": False, "changed": changed})
    else:
        output.say("embeddings are off" if changed else "embeddings were already off")


@command.command(epilog="Example: recall embed status --json")
@options.as_json
def status(as_json: bool) -> None:
    """Show the switch, the model and how fresh the vectors are."""
    from recall_cli.views import embed_view
    from recall_workflows import embed

    embed_view.status(embed.status(repo.require()), as_json=as_json)
