"""Which files a shell command would change, as far as its own words show."""

from __future__ import annotations

import os
from itertools import islice, pairwise, takewhile

from recall import globs
from recall.guard import options
from recall.guard.edits import FileEdit, in_diff, in_patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from recall.guard.commands import ShellCommand

_CHANGE_EVERY_OPERAND = ("rm", "rmdir", "unlink", "shred", "touch", "truncate", "mv")
_CHANGE_LAST_OPERAND = ("cp", "mv", "ln", "install", "rsync")
_REMOVE = ("rm", "mv")
_OUTPUT_OPTIONS = {"curl": "-o --output", "wget": "-O --output-document", "sort": "-o --output"}
_CMDLETS = {
    **dict.fromkeys(("remove-item", "del", "erase", "rd"), "rm"),
    **dict.fromkeys(("move-item", "move", "rename-item"), "mv"),
    **dict.fromkeys(("copy-item", "copy"), "cp"),
}
_WRITING_CMDLETS = ("set-content", "add-content", "clear-content", "out-file", "new-item")
_MOST_EXPANDED = 200
_NO_VALUE = "Enprlaswzu0123456789"
"""What may stand before the `i` in an option of sed or perl, as in `-0777pi`."""


def by_command(command: ShellCommand) -> Iterator[FileEdit]:
    """The edits that a command's own words show. What a program does by itself is not seen."""
    written = command.outputs
    if command.program == "tee":
        written = written + _operands(command.words[1:])
    elif command.program.lower() in _WRITING_CMDLETS:
        written = written + _cmdlet_target(command.words[1:])
    for name in written:
        if not name.startswith("/dev/"):
            yield FileEdit(command.path(name), command.printed, None)
    program, words = _CMDLETS.get(command.program.lower(), command.program), command.words[1:]
    if program == "git":
        rest = options.after(words, "-C -c")
        for place in options.values(words[: len(words) - len(rest)], "-C"):
            command = command._replace(folder=command.path(place))
        if rest[:1] not in (["rm"], ["mv"], ["apply"]) or {"--cached", "--check"} & {*rest}:
            return
        program, words = "patch" if rest[0] == "apply" else rest[0], rest[1:]
    if program in ("apply_patch", "applypatch"):
        yield from in_patch(command.fed or "".join(words[:1]), command.folder)
    elif program == "patch" and "--dry-run" not in words:
        yield from in_diff(command.fed, command.folder)
    for name, removes in _changed(command, program, words):
        yield from (FileEdit(path, removes=removes) for path in _expanded(command, name))


def _changed(command: ShellCommand, program: str, words: list[str]) -> Iterator[tuple[str, bool]]:
    """Each name that `program` changes, and whether it removes what has that name."""
    operands = [word for word in options.Arguments(program, words).operands if word]
    names = options.values(words, _OUTPUT_OPTIONS[program]) if program in _OUTPUT_OPTIONS else []
    if program in _CHANGE_LAST_OPERAND:
        into = options.values(words, "-t --target-directory") if program != "rsync" else []
        operands = [name for name in operands if name not in into]
        if into or len(operands) > 1:
            target = into[0] if into else operands.pop()
            is_folder = into or target.endswith("/") or os.path.isdir(command.path(target))
            inside = [os.path.join(target, os.path.basename(name)) for name in operands]
            names = inside if is_folder else [target]
    elif program in ("sed", "perl", "awk", "gawk") and _is_in_place(program, words):
        has_script = program == "sed" and not options.values(words, "-e -f --expression --file")
        names = [name for name in operands[has_script:] if _may_exist(command.path(name))]
    elif program == "unzip" or (program == "tar" and _extracts(words)):
        names = options.values(words, "-d" if program == "unzip" else "-C --directory")
    elif program == "dd":
        names = [word[3:] for word in words if word.startswith("of=")]
    elif program == "find" and _deletes(words):
        names = list(takewhile(lambda word: word[:1] not in "-(!", words))
    if program in _CHANGE_EVERY_OPERAND:
        yield from ((name, program in _REMOVE) for name in operands)
    yield from ((name, False) for name in names if name != "-")


def _operands(words: list[str]) -> list[str]:
    return [word for word in words if word and not word.startswith("-")]


def _cmdlet_target(words: list[str]) -> list[str]:
    named = (
        value
        for option, value in pairwise(words)
        if option.lower() in ("-path", "-literalpath", "-filepath")
    )
    return [*named, *_operands(words)][:1]


def _extracts(words: list[str]) -> bool:
    """tar's first word may be a cluster of options without a dash."""
    clusters = [*words[:1], *map(options.letters, words)]
    return "--extract" in words or any("x" in word for word in clusters if word.isalpha())


def _deletes(words: list[str]) -> bool:
    return "-delete" in words or "rm" in options.values(words, "-exec -execdir")


def _is_in_place(program: str, words: list[str]) -> bool:
    if program.endswith("awk"):
        return "inplace" in options.values(words, "-i")
    return any(
        word.startswith("--in-place") or (word[:1] == "-" and word[1:].lstrip(_NO_VALUE)[:1] == "i")
        for word in words
    )


def _expanded(command: ShellCommand, name: str) -> Iterator[str]:
    """A name as written, and what a shell would make of its braces and wildcards."""
    for one in dict.fromkeys([name, *globs.alternatives(name)]) if "{" in name else [name]:
        yield (path := command.path(one))
        if "*" in one or "?" in one or "[" in one:
            from glob import iglob

            yield from islice(iglob(path), _MOST_EXPANDED) if "\0" not in path else ()


def _may_exist(path: str) -> bool:
    """Tells a file, or a glob of files, from the script beside it."""
    start = min((path.index(mark) for mark in "*?[{" if mark in path), default=None)
    return os.path.exists(path) or (bool(start) and os.path.isdir(os.path.dirname(path[:start])))
