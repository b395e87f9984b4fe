"""Every command that a shell line would run, and whether one is a command that a rule forbids."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from recall import globs, paths
from recall.guard import shell, wrappers
from recall.guard.options import Arguments, is_option, main_name
from recall.guard.shell import Simple
from recall.record import Record

_DEEPEST = 16
_MOST_EXPORTED = 64
_TAKE_A_LIST = ("rm", "git add", "git rm", "git restore")
_WINDOWS_ENDINGS = (".exe", ".cmd", ".bat", ".ps1")

_Pattern = tuple[set[str], Arguments]


class ShellCommand(Record):
    """`settings` are the `NAME=value` words that reach it, and `fed` is its stdin where known."""

    words: list[str]
    folder: str
    settings: list[str]
    outputs: list[str]
    fed: str
    wrapper: ShellCommand | None = None

    @property
    def program(self) -> str:
        return _program(self.words[0]) if self.words else ""

    @property
    def arguments(self) -> Arguments:
        return Arguments(self.program, self.words[1:])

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


def forbidden(
    pattern: str, commands: list[ShellCommand], allowed: Sequence[str] = ()
) -> list[ShellCommand]:
    """The commands that `pattern` names, and none of `allowed` does."""
    return Matcher(commands).forbidden(pattern, allowed)


class Matcher:
    """Reads the commands of a line once, for any number of patterns."""

    def __init__(self, commands: list[ShellCommand]) -> None:
        self._all = [(command, command.arguments) for command in commands]
        self._by_program: dict[str, list[tuple[ShellCommand, Arguments]]] = {}
        self._wrapped: dict[str, list[tuple[ShellCommand, Arguments]]] = {}
        for command, given in self._all:
            self._by_program.setdefault(given.program, []).append((command, given))
            if command.wrapper and command.wrapper.program.startswith("python"):
                continue  # The words after `python -m venv` are a module's.
            for at, program in wrappers.possible_starts(map(_program, command.words)):
                inner = command._replace(words=command.words[at:], wrapper=command)
                guessed = Arguments(program, inner.words[1:])
                self._wrapped.setdefault(guessed.program, []).append((inner, guessed))
        # Most patterns are ruled out by a program or a word that the whole line lacks.
        self._programs = {*self._by_program, *self._wrapped}
        self._seen: set[str] = set()
        for _, given in chain(self._all, *self._wrapped.values()):
            self._seen.update(given.options, given.words)

    def forbidden(self, pattern: str, allowed: Sequence[str] = ()) -> list[ShellCommand]:
        """A pattern such as `curl | sh` needs each of its parts."""
        first = pattern.partition(" ")[0]
        if first.isalnum() and main_name(_program(first)) not in self._programs:
            return []  # Most end here, unparsed.
        parts = []
        for settings, wanted in _patterns(pattern):
            among = self._by_program.get(wanted.program, []) if wanted.program else self._all
            if wanted.program and wanted.given:
                # One word alone is too often a mere name, as in `which eslint`.
                among = among + self._wrapped.get(wanted.program, [])
            if not self._seen.issuperset((*wanted.named, *wanted.operands)):
                return []
            same = [
                (command, given)
                for command, given in among
                if _matches(wanted, given) and settings.issubset(command.settings)
            ]
            if same and allowed:
                exceptions = [one for text in allowed for one in _patterns(text)]
                same = [pair for pair in same if not _is_excepted(exceptions, *pair)]
            if not same:
                return []
            parts += same
        return [command for command, _ in parts]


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
        wrapped = command._replace(
            words=inner, settings=settings, folder=command.path(place), wrapper=command
        )
        yield from _with_inner(wrapped, variables, depth + 1)


def _matches(wanted: Arguments, given: Arguments) -> bool:
    if not given.options.issuperset(wanted.named) or set(wanted.operands).difference(given.words):
        return False
    if not all(_has_value(name, value, given) for name, value in wanted.values):
        return False
    ordered = wanted.operands
    for before, word in pairwise(wanted.given):
        # It may be that option's value, and so stand anywhere.
        if before.startswith("--") and word in ordered[wanted.depth :]:
            ordered = [other for other in ordered if other != word]
    # A plain first word is a subcommand: only options and their values may precede it.
    is_plain = ordered and ordered[0].replace("-", "").isalnum()
    if is_plain and ordered[0] not in given.words[: given.first]:
        return False
    rest = iter(given.words)
    return all(word in rest for word in ordered)


def _has_value(option: str, value: str, given: Arguments) -> bool:
    """`*text*` stands for any value of that option which holds the text, in any case."""
    if len(value) > len("**") and value[0] == value[-1] == "*":
        text = value[1:-1].lower()
        return any(name == option and text in found.lower() for name, found in given.values)
    return not value or value in given.words


def _is_excepted(exceptions: list[_Pattern], command: ShellCommand, given: Arguments) -> bool:
    """Whether an exception names the command, or a wrapper around it such as `uv run`."""
    fitting = [
        wanted
        for settings, wanted in exceptions
        if wanted.program in ("", given.program)
        and settings.issubset(command.settings)
        and given.options.issuperset(wanted.named)
        and all(
            any(name == option and _fits(glob, value, command) for name, value in given.values)
            for option, glob in wanted.values
            if glob
        )
        and wanted.operands[: wanted.depth] == given.operands[: wanted.depth]
    ]
    if given.name in _TAKE_A_LIST and (listed := given.operands[given.depth :]):
        pooled = [glob for one in fitting for glob in one.operands[one.depth :] or ["*"]]
        if all(any(_fits(glob, word, command) for glob in pooled) for word in listed):
            return True
    elif any(_covers(one, given.operands[one.depth :], command) for one in fitting):
        return True
    outer = command.wrapper
    while outer and outer.program == given.program:
        outer = outer.wrapper
    return bool(outer and _is_excepted(exceptions, outer, outer.arguments))


def _covers(wanted: Arguments, operands: list[str], command: ShellCommand) -> bool:
    """Each operand of `wanted` takes one or more of `operands`, in order. `*` may take none."""
    reached = {0}
    for glob in wanted.operands[wanted.depth :] or ["*"]:
        after = set(reached) if glob == "*" else set()
        for at, word in enumerate(operands):
            if (at in reached or at in after) and _fits(glob, word, command):
                after.add(at + 1)
        reached = after
    return len(operands) in reached


def _fits(glob: str, word: str, command: ShellCommand) -> bool:
    if glob in ("*", word):
        return True
    if shell.UNKNOWN in word or "$" in word.removeprefix("$PWD"):
        return False
    # As whole paths, so that `./dist/` is `dist` and `dist/../src` is not.
    glob, root = command.path(glob), command.folder
    for one in globs.alternatives(word):
        path = command.path(one)
        both_here = paths.inside(glob, root) and paths.inside(path, root) and root != path
        pattern, name = (paths.shown(p, root if both_here else None) for p in (glob, path))
        if not globs.matches(f"/{pattern}", name):
            return False
    return True


def _patterns(text: str) -> list[_Pattern]:
    """The settings and the words of each command in a guard. One with no program fits any."""
    found = []
    for part in shell.parse(text, {"HOME": os.path.expanduser("~")}):
        if isinstance(part, Simple) and (part.words or part.settings):
            named = bool(part.words) and not is_option(part.words[0])
            wanted = Arguments(_program(part.words[0]) if named else "", part.words[named:])
            found.append((set(part.settings), wanted))
    return found


def _program(word: str) -> str:
    """Without its folder, or a version as in `npx npm@10`."""
    name = word.rpartition("/")[2].partition("@")[0]
    if name.lower().endswith(_WINDOWS_ENDINGS):
        return name.rpartition("\\")[2].rpartition(".")[0].lower()
    return paths.folded(name)
