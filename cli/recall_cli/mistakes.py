"""A mistyped call, explained in one line: what is wrong, what was probably meant, and what next."""

from collections.abc import Iterable, Sequence

import click

from recall.errors import UsageError, did_you_mean

_OTHER_WORDS = {
    "remember": "add new save note learn record",
    "forget": "rm remove delete retire",
    "list": "ls rules claims",
    "search": "find grep query ask how what when where which who",
    "show": "get cat view",
    "compile": "build sync render",
    "install": "setup connect",
    "why": "blame log history",
    "review": "accept reject approve",
}
"""For each verb, the words that users of other tools may type for it."""


def no_verb(word: str, verbs: Iterable[str]) -> UsageError:
    meant = next((verb for verb, words in _OTHER_WORDS.items() if word in words.split()), word)
    return UsageError(f"no command `{word}`{did_you_mean(meant, verbs)}; see `recall --help`")


def explained(error: click.ClickException, args: Sequence[str]) -> UsageError:
    """A click error as ours. click would exit 2: "no sources" to a script, "block" to an agent."""
    context: click.Context | None = getattr(error, "ctx", None)
    cause = context and _cause(error, context, args)
    cause = cause or " ".join(error.format_message().split()).rstrip(".")
    named = [word for word in args[:1] if not word.startswith("-")]
    verb = context.command_path if context else " ".join(["recall", *named])
    return UsageError(f"{cause[:1].lower()}{cause[1:]}; see `{verb} --help`")


def _cause(error: click.ClickException, context: click.Context, args: Sequence[str]) -> str:
    """Our words for the commonest mistakes. click's differ between its releases."""
    command = context.command
    if isinstance(error, click.NoSuchOption):
        name = error.option_name
        if " " in name:
            return "text that starts with a dash needs `--` before it"
        known = (flag for p in command.get_params(context) for flag in p.opts if flag[:2] == "--")
        return f"no option `{name}`{did_you_mean(name, known)}"
    if isinstance(error, click.MissingParameter):
        example = (command.epilog or "").partition("Example: ")[2]
        return f"{error.format_message().rstrip('.')}, as in `{example}`" if example else ""
    # click keeps the word at fault only in its message.
    words = (part for arg in args for part in (arg, arg.partition("=")[2]))
    if isinstance(error, click.BadParameter) and (parameter := error.param):
        word = next((w for w in words if error.message.startswith(repr(w))), None)
        if isinstance(parameter.type, click.Choice) and word is not None:
            flag = f"{parameter.opts[0]} " if isinstance(parameter, click.Option) else ""
            choices = [*map(str, parameter.type.choices)]
            return f"`{flag}{word}`{did_you_mean(word, choices)} is not one of {', '.join(choices)}"
    elif isinstance(command, click.Group):
        for word in words:
            if error.message.startswith(f"No such command {word!r}"):
                return f"no command `{word}`{did_you_mean(word, command.list_commands(context))}"
    return ""
