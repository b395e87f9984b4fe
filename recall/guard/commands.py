"""Every command that a shell line would run, and whether one is a command that a rule forbids."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

from recall import paths
from recall.guard import shell, wrappers
from recall.guard.options import is_option, letters
from recall.guard.shell import Simple
from recall.record import Record

_DEEPEST = 16
_MOST_EXPORTED = 64
_SWITCHES = ("-q", "--quiet", "--silent", "--verbose", "--debug", "--yes")
_WINDOWS_ENDINGS = (".exe", ".cmd", ".bat", ".ps1")


class ShellCommand(Record):
    """`settings` are the `NAME=value` words that reach it, and `fed` is its stdin where known."""

    words: list[str]
    folder: str
    settings: list[str]
    outputs: list[str]
    fed: str

    @property
    def program(self) -> str:
        return _program(self.words)

    @property
    def printed(self) -> str:
        """Its stdout, where that can be known without running it."""
        if self.program in ("echo", "printf"):
            words = [word for word in self.words[1:] if word not in ("-n", "-e")]
            return " ".join(words).replace("\\n", "\n")
        return self.fed if self.program in ("cat", "tee") else ""

    def path(self, word: str) -> str:
        folder, (start, _, rest) = self.folder, word.partition("/")
        if start in ("~", "$PWD"):
            folder, word = folder if start == "$PWD" else os.path.expanduser("~"), rest
        elif start == shell.REPO_TOP:
            from recall.git import repo as repos

            repo = repos.find(folder) if os.path.isdir(folder) else None
            folder, word = repo.top if repo else folder, rest
        elif sys.platform == "win32" and not start and len(drive := rest.partition("/")[0]) == 1:
            word = f"{drive}:/{rest[2:]}"  # Git Bash calls `C:/x` `/c/x`.
        return os.path.normpath(os.path.join(folder, word))


def run_by(line: str, folder: str) -> list[ShellCommand]:
    """The commands of `line`, started in `folder`. A wrapper counts, and so does what it runs."""
    variables = {"HOME": os.path.expanduser("~")}
    return list(_walk(shell.parse(line, variables), folder, [], variables, 0))


def forbidden(pattern: str, commands: list[ShellCommand]) -> list[ShellCommand]:
    """The commands that `pattern` names. One such as `curl | sh` needs each of its parts."""
    found = []
    for part in shell.parse(pattern, {"HOME": os.path.expanduser("~")}):
        if isinstance(part, Simple) and (part.words or part.settings):
            if not (same := [command for command in commands if _matches(part, command)]):
                return []
            found += same
    return found


def _walk(
    script: shell.Script, folder: str, exported: list[str], variables: dict[str, str], depth: int
) -> Iterator[ShellCommand]:
    printed: dict[Simple | None, str] = {}
    for item in script:
        if isinstance(item, list):
            yield from _walk(item, folder, exported, variables, depth)
            continue
        fed = item.fed or printed.get(item.piped, "")
        command = ShellCommand(item.words, folder, exported + item.settings, item.outputs, fed)
        printed[item] = command.printed
        yield from _with_inner(command, variables, depth)
        if command.program.lower() in ("cd", "pushd", "set-location", "push-location"):
            places = [word for word in command.words[1:] if not is_option(word)] or ["~"]
            before = variables.get("OLDPWD", folder)
            variables["OLDPWD"] = folder
            folder = before if places[0] == "-" else command.path(places[0])
        elif command.program == "export":
            exported = [*exported, *filter(shell.is_setting, command.words)][-_MOST_EXPORTED:]
        elif command.program == "popd":
            folder = variables.get("OLDPWD", folder)


def _with_inner(
    command: ShellCommand, variables: dict[str, str], depth: int
) -> Iterator[ShellCommand]:
    yield command
    if depth == _DEEPEST:
        return
    program, words = command.program, command.words[1:]
    for line in filter(None, wrappers.lines(program, words, command.fed)):
        script = shell.parse(line, variables)
        yield from _walk(script, command.folder, command.settings, variables, depth + 1)
    for inner, place in wrappers.commands(program, words, command.fed):
        own = words[: words.index(inner[0])] if inner and inner[0] in words else []
        settings = [*command.settings, *filter(shell.is_setting, own)]
        wrapped = command._replace(words=inner, settings=settings, folder=command.path(place))
        yield from _with_inner(wrapped, variables, depth + 1)


def _matches(pattern: Simple, command: ShellCommand) -> bool:
    if not set(pattern.settings) <= set(command.settings):
        return False
    wanted, given = pattern.words, command.words[1:]
    if wanted and not is_option(wanted[0]):
        if _program(wanted) != command.program:
            return False
        wanted = wanted[1:]
    wanted, given = _spelt_out(wanted), _spelt_out(given)
    present = set("".join(map(letters, given)))
    ordered = []
    for at, word in enumerate(wanted):
        if is_option(word):
            own = letters(word)
            if word not in given and not (own and len(set(own)) == len(own) and present >= {*own}):
                return False
        elif at and wanted[at - 1].startswith("--"):
            if word not in given:  # It may be that option's value, and so stand anywhere.
                return False
        else:
            ordered.append(word)
    return _has_operands(ordered, given)


def _has_operands(wanted: list[str], given: list[str]) -> bool:
    """In order. A plain first word is a subcommand: only options and values may precede it."""
    if wanted and wanted[0].replace("-", "").isalnum():
        for at, word in enumerate(given):
            if word == wanted[0]:
                break
            if not word.startswith(("-", "+")) and not (at and _may_take_value(given[at - 1])):
                return False
    rest = iter(given)
    return all(word in rest for word in wanted)


def _spelt_out(words: list[str]) -> list[str]:
    """`--env=prod` as `--env prod`."""
    return [p for word in words for p in (word.split("=", 1) if word[:2] == "--" else [word])]


def _may_take_value(word: str) -> bool:
    return is_option(word) and not word.startswith("--no-") and word not in _SWITCHES


def _program(words: list[str]) -> str:
    """Without its folder, or a version as in `npx npm@10`."""
    name = words[0].rpartition("/")[2].partition("@")[0] if words else ""
    if name.lower().endswith(_WINDOWS_ENDINGS):
        return name.rpartition("\\")[2].rpartition(".")[0].lower()
    return paths.folded(name)
