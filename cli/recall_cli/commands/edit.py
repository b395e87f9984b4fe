"""`recall edit`."""

import os
import sys
from typing import Any

import click

from recall.errors import RecallError
from recall.git import repo as repos
from recall_cli import claim_flags, options, output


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
    guard: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Change a claim, and keep every field that you do not name.

    A list flag adds to the list. With no flag, the claim opens in $EDITOR.
    """
    from recall import credentials
    from recall.vault import revision
    from recall_workflows.claims import edit, lookup, undo

    if text is not None and not text.strip():
        raise click.UsageError("--text is empty; to retire the claim, run `recall forget`")
    draft, repo = claim_flags.draft(text or "", given), repos.find()
    layer = options.layer_name(personal, private)
    typed = ""
    with undo.recorded(repo, "edit", source) as save_step:
        try:
            if not (draft.stated or clear or guard):
                [old] = lookup.find(repo, [claim_id], layer)
                typed = _from_editor(revision.for_editor(old))
                draft, clear = revision.difference(old, typed)
                draft = draft if draft.stated or clear else draft._replace(statement=old.statement)
            ask, attach = claim_flags.asking(yes), claim_flags.attaching(guard, quiet=True)
            written = edit.edit(
                repo,
                claim_id,
                draft,
                clear=clear,
                layer_name=layer,
                source=source,
                ask=ask,
                attach=attach,
            )
        except RecallError:
            if typed:
                output.note(f"this was not saved:\n{credentials.masked(typed)}")
            raise
        save_step()
        claim_flags.report(repo, "edited", written, yes=yes, guard=guard, as_json=as_json)
    claim, old_title = written.claim, written.decision.original and written.decision.original.title
    if text and claim.title == old_title and claim.title.rstrip("…") not in claim.statement:
        output.note(f'! its title is still "{claim.title}"; change it with --title, or --clear it')


def _from_editor(text: str) -> str:
    chosen = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not (chosen or (sys.stdin and sys.stdin.isatty())):
        raise click.UsageError("nothing to change; give a flag such as --text, or set $EDITOR")
    return click.edit(text, extension=".md", require_save=False) or ""
