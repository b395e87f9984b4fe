"""Running a verb's script or steps. An argument is always one word of a list, and never parsed."""

import codecs
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence

from recall import files, limits, paths, programs
from recall.errors import FOUND_SOMETHING, BadFile, Refused, UsageError
from recall.git import run
from recall.git.repo import Repo
from recall.plugins.verbs import Verb
from recall_adapters.settings import launcher

RUNNING = "RECALL_VERBS"
"""The variable that names the own verbs that are running, outermost first."""

_ALL = "{args}"
_HOLE = re.compile(r"\{\{|\}\}|\{([1-9]|[A-Za-z_]\w*)\}")
_SHELL = re.compile(r"(.*/)?(ba|da|k|z)?sh")
_MOST_NESTED = 16

Record = Mapping[str, object]


def environment(verb: Verb, repo: Repo | None) -> dict[str, str]:
    running = os.environ.get(RUNNING, "").split()
    if len(running) >= _MOST_NESTED or (verb.steps and verb.name in running):
        raise Refused(f"`{verb.name}` calls itself, by way of {running[-1]}; break the circle")
    # A __pycache__ beside a script would be a change, and so end the user's trust.
    added = {RUNNING: " ".join([*running, verb.name]), "PYTHONDONTWRITEBYTECODE": "1"}
    return {**os.environ, **added, "RECALL_TOP": repo.top if repo else ""}


def script(verb: Verb, args: Sequence[str], env: dict[str, str]) -> int:
    """Where it can, the script takes over this process, and so gets its signals."""
    command = [*_interpreter(verb), verb.script, *args]
    sys.stdout.flush()
    sys.stderr.flush()
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execve(command[0], command, env)
    return subprocess.run(programs.command(command), env=env, check=False).returncode


def steps(
    verb: Verb, args: Sequence[str], env: dict[str, str], takes_json: Callable[[list[str]], bool]
) -> int:
    """Run each step on the JSON lines of the one before. The last step prints."""
    args, as_json = _own_arguments(verb, args)
    lines: bytes | None = None
    worst = 0
    for number, step in enumerate(verb.steps, 1):
        last, name = number == len(verb.steps), f"step {number} of `{verb.name}`"
        each = any(not hole.isdigit() and hole != "args" for hole in _holes(step))
        records = _records(lines, name) if each else [{}]
        calls = [_filled(step, args, record, name) for record in records]
        stdin, lines, worst = b"" if each else lines, b"", 0
        for words in calls:
            if (as_json or not last) and "--json" not in step and takes_json(words):
                words.insert(words.index("--") if "--" in words else len(words), "--json")
            stdout = None if last else subprocess.PIPE
            command = [*launcher.command(), *words]
            done = subprocess.run(command, input=stdin, stdout=stdout, env=env, check=False)
            if done.returncode not in (0, FOUND_SOMETHING):
                return done.returncode if done.returncode > 0 else 128 - done.returncode
            worst = max(worst, done.returncode)
            lines += done.stdout.rstrip(b"\n") + b"\n" if done.stdout else b""
        if worst and not lines:
            break  # It found nothing, or failed: there is nothing to go on with.
    return worst


def _interpreter(verb: Verb) -> list[str]:
    """The `#!` line is read here, since git and Windows may not keep a file executable."""
    if (data := files.read(verb.script)) is None:
        raise Refused(
            f"{paths.shown(verb.script)}, the script of `{verb.name}`, does not exist; restore it"
        )
    first = data.removeprefix(codecs.BOM_UTF8).partition(b"\n")[0]
    if b"\0" in first:
        raise BadFile(paths.shown(verb.script), 1, "not UTF-8 text; save it as UTF-8")
    words = paths.decoded(first[2:]).split() if first.startswith(b"#!") else []
    program, *rest = words or [sys.executable if verb.script.endswith(".py") else "sh"]
    if sys.platform == "win32" and words:
        program, *rest = rest if program.endswith("/env") and rest else words
        program = program.rpartition("/")[2]
    if any(map(_SHELL.fullmatch, (program, *rest))):
        _require_plain(data, verb.script)
    if not (found := _installed(program)):
        raise Refused(f"`{verb.name}` needs {program}, which is not installed; change its #! line")
    return [found, *rest]


def _installed(program: str) -> str | None:
    if sys.platform != "win32":
        return shutil.which(program)
    # On PATH, `python3` opens the Store, `bash` enters WSL, and there is no `sh`.
    if program in ("python", "python3"):
        return sys.executable
    if program in ("sh", "bash"):
        core = paths.decoded(run.git(paths.home(), "--exec-path")).strip()
        program = os.path.normpath(os.path.join(core, "..", "..", "..", "bin", program))
    try:
        return programs.command([program])[0]
    except OSError:
        return None


def _require_plain(data: bytes, path: str) -> None:
    """A shell takes a BOM or a CR for part of a word, and runs the rest of the script."""
    if data.startswith(codecs.BOM_UTF8):
        raise BadFile(paths.shown(path), 1, "a shell cannot read a BOM; save it without one")
    if sys.platform != "win32" and (found := re.search(b"\r\n" if b"\n" in data else b"\r", data)):
        raise BadFile(
            paths.shown(path),
            data.count(b"\n", 0, found.start()) + 1,
            "a shell cannot read lines that end in CR; save it with LF, and if git converts it,"
            " add `*.sh text eol=lf` to .gitattributes",
        )


def _holes(step: Sequence[str]) -> list[str]:
    return [hole for word in step for hole in _HOLE.findall(word) if hole]


def _own_arguments(verb: Verb, given: Sequence[str]) -> tuple[list[str], bool]:
    end = given.index("--") if "--" in given else len(given)
    args = [arg for arg in given[:end] if arg != "--json"] + list(given[end + 1 :])
    holes = [hole for step in verb.steps for hole in _holes(step)]
    needed = max((int(hole) for hole in holes if hole.isdigit()), default=0)
    if len(args) < needed or (len(args) > needed and "args" not in holes):
        least = "at least " if "args" in holes else ""
        raise UsageError(
            f"`{verb.name}` takes {least}{needed} argument{'s' * (needed != 1)};"
            f" see `recall {verb.name} --help`"
        )
    return args, "--json" in given[:end]


def _records(lines: bytes | None, name: str) -> list[Record]:
    """A first step that names a field takes its records from stdin."""
    if lines is None:
        if sys.stdin is None or sys.stdin.isatty():
            raise UsageError(f"{name} reads JSON lines; pipe them in")
        lines = limits.read(sys.stdin.buffer)
    try:
        records = [json.loads(line) for line in lines.split(b"\n") if line.strip()]
        if all(isinstance(record, dict) for record in records):
            return records
    except (ValueError, RecursionError):
        pass
    raise Refused(
        f"{name} needs one JSON object a line, and the step before gave something else;"
        " put a verb that has --json before it"
    )


def _filled(step: Sequence[str], args: Sequence[str], record: Record, name: str) -> list[str]:
    def value(hole: re.Match[str]) -> str:
        key = hole[1]
        if key is None:
            return hole[0][0]
        if key.isdigit() or key == "args":
            return args[int(key) - 1] if key.isdigit() else " ".join(args)
        if key not in record:
            raise Refused(
                f"{name} names {{{key}}}, and its input has only {', '.join(record)}; name one"
            )
        found = record[key]
        return found if isinstance(found, str) else "" if found is None else json.dumps(found)

    words: list[str] = []
    for word in step:
        for text in args if word == _ALL else [_HOLE.sub(value, word)]:
            posing = text.startswith("-") and not word.startswith("-") and "--" not in words
            if "\0" in text or (posing and word != _ALL):
                raise Refused(f"{name}: {word} would be read as an option; put `--` before it")
            words.append(text)
    return words
