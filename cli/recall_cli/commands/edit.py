"""`recall edit`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from recall.errors import Refused
from recall.git import repo as repos
from recall_cli import claim_flags, options, output

if TYPE_CHECKING:
    from recall.vault.claim import Claim


@click.command("edit", epilog='Example: recall edit pref-use-pnpm --deny-command "npm ci"')
@click.argument("claim_id", metavar="ID")
@click.option("--text", default=None, help="The new statement.")
@click.option("--clear", multiple=True, metavar="FIELD", help="A field to empty, such as paths.")
@claim_flags.shared
def command(
    claim_id: str,
    text: str | None,
    clear: tuple[str, ...],
    personal: bool,
    private: bool,
    source: str,
    yes: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Change a claim, and keep every field that you do not name.

    A list flag adds to the list. With no flag, the claim opens in $EDITOR.
    """
    from recall.vault import revision
    from recall_workflows.claims import edit, lookup, undo

    if text is not None and not text.strip():
        raise click.UsageError("--text is empty; to retire the claim, run `recall forget`")
    draft, repo = claim_flags.draft(text or "", given), repos.find()
    layer = options.layer_name(personal, private)
    if not (draft.stated or clear):
        [old] = lookup.find(repo, [claim_id], layer)
        draft, clear = revision.difference(old, _in_editor(old))
        draft = draft if draft.stated or clear else draft._replace(statement=old.statement)
    with undo.recorded(repo, "edit", source):
        ask = claim_flags.asking(yes)
        written = edit.edit(
            repo, claim_id, draft, clear=clear, layer_name=layer, source=source, ask=ask
        )
        claim_flags.report(repo, "edited", written, yes=yes, as_json=as_json)
    claim, old_title = written.claim, written.decision.original and written.decision.original.title
    if text and claim.title == old_title and claim.title.rstrip("…") not in claim.statement:
        output.note(f'! its title is still "{claim.title}"; change it with --title, or --clear it')


def _in_editor(old: Claim) -> Claim:
    """The claim as the user saved it. If that cannot be read, their text is not thrown away."""
    from recall.vault import claimfile, revision

    chosen = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not (chosen or (sys.stdin and sys.stdin.isatty())):
        raise click.UsageError("nothing to change; give a flag such as --text, or set $EDITOR")
    typed = click.edit(revision.for_editor(old), extension=".md", require_save=False) or ""
    try:
        return claimfile.parse(typed.encode(), "the edited text", old.layer, old.scope)[0]
    except Refused:
        output.note(typed)
        raise
