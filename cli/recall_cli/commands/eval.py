"""`recall eval`, `eval report` and `eval redact`."""

import os

import click
from click.shell_completion import CompletionItem

from recall.errors import UsageError, did_you_mean
from recall.git import repo
from recall_cli import options, output, progress
from recall_cli.commands import eval_add


class _RunByDefault(click.Group):
    """`eval FILE --k 3` is `eval run FILE --k 3`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        word = args[0] if args else ""
        if word in (*self.commands, *ctx.help_option_names) or (ctx.resilient_parsing and not args):
            return super().parse_args(ctx, args)
        mistyped = word.isalpha() and not ctx.resilient_parsing and not os.path.exists(word)
        if mistyped and (hint := did_you_mean(word, self.commands)):
            raise click.UsageError(f"no command or file `{word}`{hint}", ctx)
        return super().parse_args(ctx, ["run", *args])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        return super().shell_complete(ctx, incomplete) or [CompletionItem(incomplete, "file")]


@click.group(
    "eval",
    cls=_RunByDefault,
    subcommand_metavar="[FILE] [--k N] [--json] | COMMAND [ARGS]...",
    options_metavar="",
    epilog="Example: recall eval --k 3",
)
def command() -> None:
    """Measure search on the repo's own queries.

    With no command, `run` is meant. FILE is docs/recall-eval.jsonl by default.
    """


command.add_command(eval_add.command)


@command.command(epilog="Example: recall eval docs/recall-eval.jsonl --k 3")
@click.argument("file", required=False)
@click.option(
    "--k", type=click.IntRange(1), default=5, metavar="N", help="Hits that count (default 5)."
)
@options.as_json
def run(file: str | None, k: int, as_json: bool) -> None:
    """Print each query's rank, then recall@k and MRR."""
    from recall_cli.views import eval_view
    from recall_workflows import evaluate

    with progress.Bar("indexing") as bar:
        result = evaluate.run(repo.require(), file, k, progress=bar.show)
    eval_view.scores(result, k, as_json=as_json)


@command.command(epilog="Example: recall eval report --json")
@click.argument("file", required=False)
@click.option("--compare", is_flag=True, help="Also embed the repo, and score hybrid search.")
@options.as_json
def report(file: str | None, compare: bool, as_json: bool) -> None:
    """Print the trend, what to fix, and the verdict on embeddings."""
    from recall_cli.views import eval_view
    from recall_eval.verdict import K
    from recall_workflows import embed, evaluate

    here, compared = repo.require(), None
    with progress.Bar("indexing") as bar:
        result = evaluate.run(here, file, K, propose=True, hybrid=False, progress=bar.show)
    if compare:
        with progress.Bar("embedding") as bar:
            compared, built = embed.compare(here, result.outcomes, progress=bar.show)
        result.warnings.extend(text for text in built.warnings if text not in result.warnings)
    eval_view.report(result, compared, as_json=as_json)


@command.command(epilog='Example: recall eval redact --line 12 --as "why does CUSTOMER time out"')
@click.argument("query", required=False)
@click.option("--line", type=click.IntRange(1), metavar="N", help="Name the entry by its line.")
@click.option("--as", "new_query", metavar="TEXT", help="Re-add it as TEXT, under today's date.")
@click.option("--file", metavar="FILE", help="A golden file other than the default.")
@options.as_json
def redact(
    query: str | None, line: int | None, new_query: str | None, file: str | None, as_json: bool
) -> None:
    """Remove an entry, or re-add it with its private words taken out."""
    from recall_workflows import evaluate

    which = query if line is None else line
    if which is None or (query is not None and line is not None):
        raise UsageError("give either the entry's query or --line N; see `recall eval redact -h`")
    change = evaluate.redact(repo.require(), file, which, new_query)
    output.warn(*change.warnings)
    if as_json:
        output.record({"path": change.path, "lines": change.lines, "q": new_query})
    else:
        output.say(f"{'removed' if new_query is None else 'redacted'}: {change.path}")
    output.warn("if the entry was ever committed, git's history still holds it")
