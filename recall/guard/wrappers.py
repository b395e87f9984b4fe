"""Programs that run other commands: given as their remaining words, or as text for a shell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice, takewhile

from recall.guard import options

_SHELLS = frozenset("sh bash zsh dash ksh ash fish".split())
_SHELL_OPTIONS = "-o -O --rcfile --init-file"
_MOST_SHELL_LETTERS = 12
_POWERSHELL = ("-c", "-command")
_WINDOWS_SHELLS = {"cmd": ("/c", "/k", "//c"), "powershell": _POWERSHELL, "pwsh": _POWERSHELL}

# These run the rest of their words. Each comes with its options that take a value.
_RUN_WORDS = {
    **dict.fromkeys(
        "command builtin nohup setsid busybox corepack cross-env chronic unbuffer winpty".split(),
        "",
    ),
    **dict.fromkeys(
        (
            "poetry run, pipenv run, pdm run, hatch run, rye run, bundle exec, pnpm exec, pnpm dlx,"
            " yarn exec, yarn dlx, asdf exec, pyenv exec, rbenv exec, direnv exec, nvm exec,"
            " rustup run, devbox run, git bisect run, mise exec, mise x, op run, doppler run,"
            " aws-vault exec, dotenvx run"
        ).split(", "),
        "",
    ),
    "sudo": "-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir",
    "doas": "-u -C",
    "runuser": "-u -g --user --group",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "time": "-f -o",
    "arch": "",
    "caffeinate": "-t -w",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "taskset": "",
    "stdbuf": "-i -o -e",
    "strace": "-e -o -p -s",
    "timeout": "-s -k --signal --kill-after",
    "flock": "-w -E --timeout",
    "xvfb-run": "-n -s -e -f",
    "xargs": "-I -n -P -L -d -E -s -a --max-args --max-procs",
    "dotenv": "-e -f -v",
    "npx": "-p --package",
    "bunx": "-p --package",
    "uvx": "-p --python --from --with",
    "uv run": "-p --python --with --project --directory --group --extra --package --env-file",
    "uv tool run": "-p --python --from --with",
    "pipx run": "--spec --python",
    "pixi run": "-e --environment",
    "conda run": "-n -p --name --prefix",
    "mamba run": "-n -p --name --prefix",
    "micromamba run": "-n -p --name --prefix",
    "npm exec": "-p --package",
    "fnm exec": "--using",
    "volta run": "--node --npm --pnpm --yarn",
}
_TAKE_AN_OPERAND = ("timeout", "flock", "taskset", "direnv exec", "nvm exec", "rustup run")
_RUN_AFTER_DASHES = (
    "mise exec",
    "mise x",
    "op run",
    "doppler run",
    "aws-vault exec",
    "dotenvx run",
)
_RUN_AFTER_OPTION = {
    "find": ("-exec", "-execdir", "-ok", "-okdir"),
    "fd": ("-x", "-X", "--exec", "--exec-batch"),
    "nix": ("-c", "--command"),
}

# These join the rest of their words into a shell line.
_RUN_LINE = {
    "eval": "",
    "watch": "-n --interval",
    "parallel": "-j -n -N -I --jobs",
    "git submodule foreach": "",
}

# These give the value of an option to a shell.
_RUN_VALUE = {
    **dict.fromkeys(("su", "runuser", "flock", "script", "mise exec", "mise x"), "-c --command"),
    "npx": "-c --call",
    "npm exec": "-c --call",
    "env": "-S --split-string",
    "nix-shell": "--run --command",
    "git rebase": "-x --exec",
}

_BEFORE_A_SUBCOMMAND = "-C -c -F --filter --dir --cwd --prefix --directory --project --git-dir"
_LEADS = {
    name.rsplit(" ", cut)[0]
    for name in (*_RUN_WORDS, *_RUN_LINE, *_RUN_VALUE)
    if " " in name
    for cut in (1, 2)
}
_MOVE = {
    "env": "-C --chdir",
    "sudo": "-D --chdir",
    "uv run": "--directory",
    "pnpm exec": "-C --dir",
}

# These never run their operands as a command here: they print, search or store them, give them
# to a script, or run them on another machine.
_RUN_NO_OPERAND = options.PACKAGE_MANAGERS | {
    *_SHELLS,
    *"echo printf grep egrep fgrep rg ag ack sed awk cat head tail less wc ls find fd diff".split(),
    *"cp mv rm mkdir touch which whereis type hash man tldr help info pgrep pkill for".split(),
    *"git gh hg svn jj make just python node ruby perl recall aws gsutil gcloud".split(),
    *"ssh docker docker-compose podman kubectl".split(),
}
_MOST_WRAPPER_WORDS = 12


def possible_starts(programs: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Where an unknown wrapper's command could start, given each word as a program's name."""
    for at, program in enumerate(islice(programs, _MOST_WRAPPER_WORDS)):
        if at:
            yield at, program
        elif program in _RUN_WORDS:
            return  # What a known wrapper runs is a command of its own.
        if program.rstrip("0123456789.") in _RUN_NO_OPERAND:
            return


def lines(program: str, words: list[str], fed: str) -> list[str]:
    """The texts that `program` hands to a shell, given its other `words` and its input."""
    if program in _SHELLS:
        operands = options.after(words, _SHELL_OPTIONS)
        own = words[: len(words) - len(operands)]
        given = "".join(options.letters(word, _MOST_SHELL_LETTERS) for word in own)
        if "c" in given or "--command" in own:
            return operands[:1]
        return [fed] if "s" in given or operands[:1] in ([], ["/dev/stdin"]) else []
    if program in _WINDOWS_SHELLS:
        at = (at for at, word in enumerate(words) if word.lower() in _WINDOWS_SHELLS[program])
        return [" ".join(words[next(at, len(words)) + 1 :])]
    if program == "trap":
        return words[:1]
    if program == "concurrently":
        return options.after(words, "-n -c -p --names")
    name, words = _named(program, words)
    if name in _RUN_LINE:
        return [" ".join(options.after(words, _RUN_LINE[name]))]
    return options.values(words, _RUN_VALUE[name]) if name in _RUN_VALUE else []


def commands(program: str, words: list[str], fed: str) -> Iterator[tuple[list[str], str]]:
    """The words of each command that `program` runs, and the folder that it moves to for that."""
    if program in _RUN_AFTER_OPTION:
        pending = iter(words)
        for word in pending:
            if word in _RUN_AFTER_OPTION[program]:
                inner = list(takewhile(lambda word: word not in (";", "+"), pending))
                yield inner, ""
        return
    if program.rstrip("0123456789.") in ("python", "py"):
        rest = options.after(words, "-W -X")
        own = words[: len(words) - len(rest)]
        if module := options.values([*own, *rest[:1]], "-m"):
            yield ([*module[:1], *rest] if module[0] not in rest[:1] else rest), ""
        return
    name, own = _named(program, words)
    if name not in _RUN_WORDS or (name == "command" and words[:1] in (["-v"], ["-V"])):
        return
    if name in _RUN_AFTER_DASHES and "--" in own:
        rest = own[own.index("--") + 1 :]
    else:
        rest = options.after(own, _RUN_WORDS[name])[name in _TAKE_AN_OPERAND :]
    places = options.values(words[: len(words) - len(rest)], _MOVE.get(name, ""))
    yield rest + fed.split() if name == "xargs" and rest else rest, "".join(places[-1:])


def _named(program: str, words: list[str]) -> tuple[str, list[str]]:
    """`pnpm -r exec x` as `pnpm exec`, with the words that follow."""
    while program in _LEADS:
        if not (rest := options.after(words, _BEFORE_A_SUBCOMMAND)):
            break
        program, words = f"{program} {rest[0]}", rest[1:]
    return program, words
