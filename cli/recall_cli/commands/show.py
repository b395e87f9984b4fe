"""`recall show`."""

import click

from recall import files, paths, usage
from recall.git import repo as repos
from recall.index import claim_rows
from recall_cli import options, output
from recall_cli.views import claims_view


@click.command("show", epilog="Example: recall show pref-use-pnpm")
@click.argument("claim_id", metavar="ID")
@options.personal
@options.private
@options.as_json
def command(claim_id: str, personal: bool, private: bool, as_json: bool) -> None:
    """Print one claim in full."""
    from recall.vault import claim_store, selection
    from recall_workflows.audit import counts

    repo, layer = repos.find(), options.layer_name(personal, private)
    catalog, top = claim_rows.load(repo), claims_view.top_of(repo)
    chosen = catalog._replace(claims=[c for c in catalog.claims if layer in ("", c.layer)])
    path = claim_store.find(chosen, claim_id).path
    row = next(row for row in selection.listed(catalog.claims) if row.claim.path == path)
    counted = counts.of_claim(repo, row.claim)
    usage.record("show", top, [(row.claim.scope, row.claim.id)])
    if as_json:
        output.record(claims_view.listed_fields(row, top) | {"counts": counted._asdict()})
        return
    note = claims_view.standing_note(row)
    heading = f" {claims_view.label(row.claim)}"
    output.say(("bold", paths.shown(path, top)), heading, ("yellow", f" [{note}]" if note else ""))
    text = files.read_text(path)
    output.say(text.replace("\r\n", "\n").rstrip("\n"))
    if any(counted):
        output.note(f"on this machine: {counted}")
