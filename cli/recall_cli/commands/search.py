"""`recall search`: its help, and calls that `recall_cli.fast_search` does not parse itself."""

from typing import Any

import click

from recall.errors import UsageError, did_you_mean
from recall_cli.options import as_json


class _Search(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            hint = did_you_mean(error.option_name, (o for p in self.params for o in p.opts))
            raise UsageError(
                f"no option `{error.option_name}`{hint};"
                " to search for text that starts with a dash, put `--` before it"
            ) from None


@click.command(cls=_Search, epilog="Example: recall search why did we drop Redis")
@click.argument("terms", nargs=-1)
@click.option("--limit", default=8, metavar="N", help="Show at most N hits, 1 to 100 (default 8).")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    metavar="KIND",
    help="Only memory, extra, findings, handoffs, todos, docs or claim. Repeatable.",
)
@as_json
@click.option("--all-terms", is_flag=True, help="Only sections that hold every term.")
@click.option("--sections", is_flag=True, help="List every section, not the best of each file.")
@click.option("--raw", is_flag=True, help="Take the terms as an FTS5 query.")
@click.option("--history", is_flag=True, help="Include superseded and overridden claims.")
@click.option("--global", "personal", is_flag=True, help="Search the personal vault alone.")
@click.option("--subject", default="", help="Only claims with this subject.")
@click.option("--relation", default="", help="Only claims with this relation.")
@click.option(
    "--scope", default="", help="Only claims of project, private, global or project:NAME."
)
@click.option("--no-refresh", is_flag=True, help="Answer from the index as it is.")
def command(terms: tuple[str, ...], **options: Any) -> int:
    """Search the repo's docs, notes, claims and agent memory.

    Give keywords or a whole question. The index is brought up to date first, and nothing is
    written in the repo. Exits 1 if nothing is found.
    """
    from recall_cli import fast_search

    return fast_search.run(terms, **options)
