"""`recall eval add`, which is also `recall eval-add`."""

import click

from recall.git import repo
from recall_cli import options, output, progress
from recall_eval import golden


@click.command(
    "add",
    epilog='Example: recall eval add "why did we drop Redis" --expect docs/adr/007-job-queue.md',
)
@click.argument("query")
@click.option(
    "--expect",
    metavar="PATH[#HEADING]",
    multiple=True,
    required=True,
    help="What the query should find. Repeat it if several answers are right.",
)
@click.option(
    "--note",
    type=click.Choice(golden.NOTES),
    default=golden.HIT,
    help="Why search missed, or `hit` (the default) if it did not.",
)
@options.as_json
def command(query: str, expect: tuple[str, ...], note: str, as_json: bool) -> None:
    """Append a query, word for word, to docs/recall-eval.jsonl."""
    from recall_workflows import evaluate

    with progress.Bar("indexing") as bar:
        entry, change = evaluate.add(repo.require(), query, expect, note, progress=bar.show)
    output.warn(*change.warnings)
    if as_json:
        output.record({"path": change.path, **golden.fields_of(entry)})
    else:
        output.say(f"recorded: {change.path}")
