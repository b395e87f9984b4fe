"""Telling a command's options from its operands, and the spellings that mean the same."""

from __future__ import annotations

from recall.guard.shell import is_setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_LONGEST_CLUSTER = 5
_SWITCHES = ("-q", "--quiet", "--silent", "--verbose", "--debug", "--yes")

_SEARCH = "--regexp,-e= --file,-f= --glob= --include= --exclude="
_HISTORY = "--grep= -S= -G= --author= --max-count,-n="
_SAVE = "--save-dev,-D --save-exact,-E --global,-g"
_PIP = "--upgrade,-U --editable,-e= --requirement,-r= --index-url,-i= --target,-t="
# Commas join the spellings of one option, its main name first. `=` marks one that takes a value,
# and `+` joins the options that a spelling stands for together.
_OPTIONS = {
    "git": "-C= -c= --git-dir= --work-tree=",
    "git add": "--all,-A --update,-u --force,-f --patch,-p --interactive,-i --dry-run,-n",
    "git branch": "--delete,-d --force,-f --delete+--force,-D --move,-m --list,-l --all,-a",
    "git checkout": "--force,-f --patch,-p -b= -B=",
    "git clean": "--force,-f --dry-run,-n --interactive,-i --exclude,-e=",
    "git commit": "--no-verify,-n --all,-a --signoff,-s --patch,-p --edit,-e --message,-m="
    " --file,-F= --reuse-message,-C= --reedit-message,-c= --author= --trailer= --date=",
    "git fetch": "--force,-f --prune,-p --tags,-t",
    "git grep": _SEARCH,
    "git log": _HISTORY,
    "git merge": "--message,-m= --strategy,-s= --strategy-option,-X=",
    "git pull": "--rebase,-r --force,-f",
    "git push": "--force,-f --delete,-d --dry-run,-n --set-upstream,-u --push-option,-o=",
    "git rebase": "--interactive,-i --exec,-x= --onto= --strategy-option,-X=",
    "git restore": "--staged,-S --worktree,-W --source,-s=",
    "git rm": "--force,-f --dry-run,-n",
    "git show": _HISTORY,
    "git stash": "--include-untracked,-u --all,-a --message,-m=",
    "git stash push": "--include-untracked,-u --all,-a --message,-m=",
    "git switch": "--force,-f,--discard-changes --create,-c= --force-create,-C=",
    "git tag": "--delete,-d --force,-f --list,-l --annotate,-a --message,-m=",
    "rm": "--recursive,-r,-R --force,-f --dir,-d",
    "npm": f"{_SAVE} --force,-f --prefix,-C= --workspace,-w= --registry=",
    "pnpm": f"{_SAVE} --recursive,-r --workspace-root,-w --dir,-C= --filter,-F=",
    "yarn": "--dev,-D --exact,-E --cwd=",
    "bun": "--dev,-d,-D --exact,-E --global,-g --force,-f --cwd= --filter=",
    "pip": _PIP,
    "uv": "--directory= --project= --python,-p=",
    "uv pip install": _PIP,
    "cargo": "--release,-r --package,-p= --features,-F= --manifest-path=",
    "apt": "--yes,-y,--assume-yes",
    "apt-get": "--yes,-y,--assume-yes",
    "grep": _SEARCH,
    "rg": f"{_SEARCH} -g=",
    "rsync": "--exclude= --include= --exclude-from= --include-from= --files-from= --filter,-f="
    " --rsh,-e= --link-dest= --compare-dest= --chmod= --chown=",
    "install": "--mode,-m= --owner,-o= --group,-g=",
    "touch": "--reference,-r= --date,-d= -t=",
    "truncate": "--reference,-r= --size,-s=",
    "sed": "--expression,-e= --file,-f=",
}
_SUBCOMMANDS = {
    f"{program} {alias}": group.partition(",")[0]
    for program, groups in {
        "npm": "install,i,in,add uninstall,un,remove,rm,r update,up,upgrade test,t run,run-script"
        " ci,clean-install exec,x",
        "pnpm": "install,i remove,rm,uninstall,un update,up,upgrade test,t run,run-script",
        "bun": "install,i add,a remove,rm",
        "cargo": "build,b check,c test,t run,r remove,rm",
        "brew": "uninstall,remove,rm",
        "git": "add,stage",
    }.items()
    for group in groups.split()
    for alias in group.split(",")[1:]
}
PACKAGE_MANAGERS = frozenset(
    "npm pnpm yarn bun deno pip pipx uv poetry pdm conda mamba cargo go gem bundle composer dotnet"
    " brew apt apt-get dnf yum apk mise".split()
)
_HAVE_SUBCOMMANDS = PACKAGE_MANAGERS | {
    *"git gh docker podman kubectl helm terraform".split(),
    *"git stash,git worktree,git remote,git submodule,uv pip,docker compose".split(","),
    *"gh pr,gh issue,gh repo,gh release,gh run,gh workflow".split(","),
}
_FORWARD = PACKAGE_MANAGERS | {"turbo", "nx", "just"}
"""What follows `--` goes to a script of theirs, and so may still be an option."""
_RUN_SCRIPTS = ("npm", "pnpm", "yarn")
"""For these, `test` is short for `run test`."""


def is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"


def letters(word: str, most: int = _LONGEST_CLUSTER) -> str:
    """The one-letter options in a word such as `-rf`. A longer one is a name, as `-delete` is."""
    return word[1:] if word[:1] == "-" and word[1:].isalpha() and len(word) <= 1 + most else ""


def after(words: list[str], with_value: str) -> list[str]:
    """`words` from the first operand on. `with_value` lists the options that take a value."""
    at, valued = 0, with_value.split()
    while at < len(words) and (words[at].startswith("-") or is_setting(words[at])):
        last = letters(words[at])[-1:]
        at += 2 if words[at] in valued or (last and f"-{last}" in valued) else 1
    return words[at:]


def values(words: list[str], names: str) -> list[str]:
    """What is given to any of the options in `names`: as `-o x`, `-so x`, `-ox` or `--out=x`."""
    found, wanted = [], names.split()
    for at, word in enumerate(words):
        name, equals, value = word.partition("=")
        if word in wanted or f"-{letters(word)[-1:]}" in wanted:
            found += words[at + 1 : at + 2]
        elif equals and name in wanted:
            found.append(value)
        elif word[:2] in wanted:
            found.append(word[2:])
    return found


def main_name(program: str) -> str:
    return "pip" if program.rstrip("0123456789.") == "pip" else program


class Arguments:
    """A command's words, in one spelling. `options` has each one as written and by its main name.

    `words` are the operands and the options' values, in order. `operands` leaves out the values
    of the options that we know. Its first `depth` words are subcommands, which `name` includes.
    """

    def __init__(self, program: str, given: list[str]) -> None:
        self.program = self.name = main_name(program)
        self.given, self.depth = given, 0
        self.options: set[str] = set()
        self.named: list[str] = []
        """The options by their main names alone."""
        self.values: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.words: list[str] = []
        self.first = 1
        """How many of `words` could be the first operand, since the others could be values."""
        self._read(iter(given))

    def _read(self, pending: Iterator[str]) -> None:
        ended, may_be_value = self.program in ("echo", "printf"), False
        for word in pending:
            if word == "--" and not ended:
                ended, may_be_value = self.program not in _FORWARD, False
                self._add_names([word])
            elif is_option(word) and not ended:
                may_be_value = self._add_option(word, pending)
            elif may_be_value and self.named[-1][:2] == "--" and self._is_no_subcommand(word):
                self._add_value(self.named[-1], word)
                may_be_value = False
            else:
                if self.first > len(self.words) and (may_be_value or word[:1] == "+"):
                    self.first += 1
                self._add_operand(word)
                may_be_value = False
        if self.name in ("pnpm add", "bun add") and "--global" in self.options:
            self.operands[0] = "install"
            self.words.insert(self.words.index("add"), "install")
            self.first += 1

    def _add_names(self, names: list[str]) -> None:
        self.options.update(names)
        self.named += names

    def _add_option(self, word: str, pending: Iterator[str]) -> bool:
        """Returns whether the next word could be its value."""
        spellings, valued = _known(self.name)
        name, equals, value = word.partition("=")
        names = [name]
        if word[1] != "-" and name not in valued:
            end = next((at for at in range(1, len(word)) if f"-{word[at]}" in valued), 0)
            if end and word[1 : end + 1].isalpha():
                name, equals, value = word[: end + 1], word[end + 1 :], word[end + 1 :]
            cluster = letters(name, len(name) if spellings else _LONGEST_CLUSTER)
            self.options.add(name)
            self.options.update(f"-{letter}" for letter in cluster)
            distinct = spellings or len(set(cluster)) == len(cluster)
            names = [f"-{letter}" for letter in cluster] if cluster and distinct else [name]
        main = [part for one in names for part in spellings.get(one, one).split(" ")]
        self.options.update(names)
        self._add_names(main)
        if not equals and names[-1] not in valued:
            return not (name.startswith("--no-") or name in _SWITCHES or name in spellings)
        self._add_value(main[-1], value if equals else next(pending, ""))
        return False

    def _add_value(self, option: str, value: str) -> None:
        self.values.append((option, value))
        self.first += self.first > len(self.words)
        self.words.append(value)

    def _is_no_subcommand(self, word: str) -> bool:
        """Whether a subcommand could stand here, and `word` is none that we know."""
        name = f"{self.name} {word}"
        known = name in _OPTIONS or name in _SUBCOMMANDS or name in _HAVE_SUBCOMMANDS
        return self.name in _HAVE_SUBCOMMANDS and len(self.operands) == self.depth and not known

    def _add_operand(self, written: str) -> None:
        word = written
        if self.name in _HAVE_SUBCOMMANDS and len(self.operands) == self.depth:
            word = _SUBCOMMANDS.get(f"{self.name} {word}", word)
            if word == "test" and self.name in _RUN_SCRIPTS:
                self._add_operand("run")
                self._add_operand(word)
                return
            self.name, self.depth = f"{self.name} {word}", self.depth + 1
        elif self.name == "git push" and len(self.operands) > 1:
            self._add_names({"+": ["--force"], ":": ["--delete"]}.get(word[:1], []))
            word = word.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
        elif self.name == "git add":
            word = word.rstrip("/") or word
        self.operands.append(word)
        # What looks like a short subcommand may be the value of an option that we do not know.
        self.words += [word] if word == written else [word, written]


_tables: dict[str, tuple[dict[str, str], set[str]]] = {}


def _known(name: str) -> tuple[dict[str, str], set[str]]:
    """The main name of each option of a command, and the options that take a value."""
    if name not in _tables:
        program = name.partition(" ")[0]
        # git's own options come before the subcommand. A package manager's may stand anywhere.
        rows = [_OPTIONS.get(one, "") for one in (name, "" if program == "git" else program)]
        spellings: dict[str, str] = {}
        valued: set[str] = set()
        for group in " ".join(reversed(rows)).split():
            names = group.rstrip("=").split(",")
            spellings.update(dict.fromkeys(names, names[0].replace("+", " ")))
            valued.update(names if group[-1] == "=" else ())
        _tables[name] = spellings, valued
    return _tables[name]
