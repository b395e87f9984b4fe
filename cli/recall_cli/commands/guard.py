"""`recall guard`."""

import shlex
import sys

import click

from recall.errors import FOUND_SOMETHING
from recall.git import repo as repos
from recall.vault.claim import WARN
from recall_cli import options, output
from recall_cli.views import claims_view, guard_view


@click.group("guard", epilog="Example: recall guard suggest")
def command() -> None:
    """Turn rules into guards, and try them."""


@command.command("suggest", epilog="Example: recall guard suggest --apply AGENTS.md:31")
@click.argument("names", nargs=-1, metavar="[ID|FILE:LINE]...")
@click.option("--apply", is_flag=True, help="Add the guards: those named, or else all.")
@options.as_json
def suggest(names: tuple[str, ...], apply: bool, as_json: bool) -> None:
    """Show the guards that rules and hand-written lines ask for.

    Nothing is added without --apply, or a yes on a terminal.
    """
    from recall_workflows import guard_suggest

    repo = repos.find()
    top = claims_view.top_of(repo)
    offers = guard_suggest.offers(repo)
    offers = guard_suggest.named(offers, names) if names else offers
    if not offers:
        output.note("no guard to suggest; `recall remember --help` shows how to write one")
        return
    asks = not (apply or as_json) and bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()
    if not (apply and as_json):
        guard_view.print_offers(offers, top, numbered=asks, as_json=as_json)
    if asks:
        offers = [offers[at] for at in _ask(len(offers))]
    elif not apply:
        output.hint("add them with --apply, or only some by their names")
        return
    for written in guard_suggest.apply(repo, offers):
        guard_view.print_applied(written, top, as_json=as_json)


@command.command("test", epilog="Example: recall guard test -- git push -f")
@click.argument("words", nargs=-1, metavar="[--] [COMMAND]...")
@click.option("--path", metavar="FILE", help="Judge an edit of this file.")
@click.option("--text", help="With --path, the text that the edit adds.")
@options.as_json
def test(words: tuple[str, ...], path: str | None, text: str | None, as_json: bool) -> int:
    """Judge a command or an edit, without running it.

    Exits 1 if it would be refused or put to the user.
    """
    from recall_workflows import guard_trial

    if bool(words) == bool(path) or (text is not None and not path):
        raise click.UsageError("give either a command, or --path FILE with an optional --text")
    if path:
        call = guard_trial.of_edit(path, text or "")
    else:
        call = guard_trial.of_command(words[0] if len(words) == 1 else _line(words))
    broken = guard_trial.broken_rules(call, output.warn)
    guard_view.print_trial(broken, as_json=as_json)
    return FOUND_SOMETHING if any(claim.level != WARN for claim, _ in broken) else 0


def _line(words: tuple[str, ...]) -> str:
    """Words that a shell has split, as a line again. The value of `NAME=a b` is quoted alone."""
    parts = (word.partition("=") for word in words)
    return " ".join(
        f"{name}={shlex.quote(value)}" if sign and name.isidentifier() else shlex.quote(word)
        for word, (name, sign, value) in zip(words, parts, strict=True)
    )


def _ask(count: int) -> list[int]:
    """The places of the chosen offers."""
    places = {str(at + 1): at for at in range(count)}
    question = f"Add {output.counted(count, 'guard')}? [y/N{', or numbers' if count > 1 else ''}]"
    while True:
        answer = click.prompt(question, default="n", show_default=False, err=True).strip().lower()
        numbers = answer.replace(",", " ").split()
        if answer in ("y", "yes"):
            return list(places.values())
        if answer in ("n", "no"):
            return []
        if all(number in places for number in numbers):
            return sorted({places[number] for number in numbers})
        output.note(f"answer y, n, or numbers from 1 to {count}")
