"""The paths, package scripts and make targets that a text seems to name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from recall.english.stop_words import NOT_COMMANDS

PATH, SCRIPT, TARGET = "path", "script", "make target"

_SPAN = r"`[^`]+`"
_URL = r"\w+://\S+|\S+@\S+\.\w+|\]\((?!mdc:)[a-z]+:[^)]*\)"
_WORD = r"(?:[\w@~$%./\\*?+-]|\{[^{}\s]*\}|<[\w -]+>|\[[\w.]+\](?=[./]))+"
_FILE = r"(?:[\w.+-]*[^\W_]{2}[\w.+-]*\.[A-Za-z]\w{0,9}|\w\.\w{2,4}|\.[a-z][\w.-]+|[A-Z][a-z]+file)"
_OPTIONS = (
    r"(?:(?:-C|-f|-F|--filter|--prefix|--cwd|--dir|--workspace|--directory) +[^\s`]+ +"
    r"|-j +\d+ +|-[^\s`]+ +|\w+=[^\s`]* +)*"
)
_NAME = r"(?P<name>\w(?:[\w:./-]*\w)?)(?![\w=*<{$/-]|[:.][\w*<{$])"
_RUN = rf"(?<![\w./-])(?P<tool>npm|pnpm|yarn|bun) +{_OPTIONS}(?P<run>run(?:-script)? +{_OPTIONS})?"
_MAKE = rf"(?<![\w./-])make +{_OPTIONS}"
_ELSEWHERE = r"\bcd |\s(?:-[CfFwr]|--(?:filter|prefix|cwd|dir|workspace|recursive|directory))"
# What follows these tools without `run` is a command of their own.
_BUILT_IN = frozenset(
    """add audit bin cache ci config create dedupe deploy dlx env exec help i import info init
    install link list login ls outdated pack patch prune publish rebuild remove run setup store
    uninstall unlink up update upgrade version view why workspace workspaces x""".split()
)


class Mention(NamedTuple):
    """`name` stands at `start` in the text.

    `plain`: it may be ordinary words, such as "make time" or "and/or".
    `elsewhere`: the command names another folder to run in. `link`: it is a link's target.
    """

    kind: str
    name: str
    start: int
    plain: bool = False
    elsewhere: bool = False
    link: bool = False


def find(text: str, *, code: bool = False) -> list[Mention]:
    """The mentions in a sentence, or with `code` in a line of a code block."""
    text = re.sub(_URL, lambda url: " " * len(url[0]), text) if ":" in text or "@" in text else text
    spans = [range(*span.span()) for span in re.finditer(_SPAN, text)] if "`" in text else []
    if code:
        spans.append(range(len(re.split(r"(?:^|\s)(?:#|//)", text)[0])))
    commands = list(_commands(text, spans))
    taken = {mention.start for mention in commands}
    return [*commands, *(path for path in _paths(text, spans) if path.start not in taken)]


def of_glob(glob: str) -> str:
    """The part of a glob that names one place: `src/api/` of `src/api/**/*.ts`."""
    fixed = re.split(r"[*?{<$%\\]|\.\.\.", glob)[0]
    return glob if fixed == glob else fixed[: fixed.rfind("/") + 1]


def _paths(text: str, spans: list[range]) -> Iterator[Mention]:
    if "/" not in text and not spans and not re.search(r"\.\w|[a-z]file", text):
        return
    for match in re.finditer(_WORD, text):
        word, start = match[0], match.start()
        in_code = any(start in span for span in spans)
        if text[match.end() : match.end() + 1] == "(":
            continue
        bare = word.lstrip("@" if in_code else "@*")
        start += len(word) - len(bare)
        name = of_glob(bare.rstrip(".") if in_code else bare.rstrip(".?*"))
        if not name.strip("./") or name[0] in "~-" or name.startswith("//"):
            continue
        if "/" in name or re.fullmatch(_FILE, name):
            link = not in_code and text[:start].endswith(("](", "](mdc:"))
            pair = not in_code and not link and bool(re.fullmatch(r"[\w-]+(?:/[\w-]+)+", name))
            yield Mention(PATH, name, start, plain=pair, link=link)


def _commands(text: str, spans: list[range]) -> Iterator[Mention]:
    if "make " in text:
        for match in re.finditer(_MAKE + _NAME, text):
            opens = re.search(r"(?:^|[`$&;|(]|\w=\S*|sudo)\s*$", text[: match.start()])
            in_code = bool(opens) and any(match.start() in span for span in spans)
            if in_code or match["name"] not in NOT_COMMANDS:
                yield _command(TARGET, text, match, plain=not in_code)
            if in_code:
                yield from _more_targets(text, match)
    if any(tool in text for tool in ("npm ", "yarn ", "bun ")):
        for match in re.finditer(_RUN + _NAME, text):
            name = match["name"]
            if "/" in name or re.search(r"\.[cm]?[jt]sx?$", name) or name in NOT_COMMANDS - {"all"}:
                continue
            if match["run"] or (match["tool"] == "npm" and name in ("test", "start")):
                yield _command(SCRIPT, text, match, plain=not match["run"])
            elif match["tool"] != "npm" and name not in _BUILT_IN:
                yield _command(SCRIPT, text, match, plain=True)


def _more_targets(text: str, first: re.Match[str]) -> Iterator[Mention]:
    """The rest of `make lint test`."""
    place = first.end()
    while match := re.compile(f" {_NAME}").match(text, place):
        yield _command(TARGET, text, match, plain=True)
        place = match.end()


def _command(kind: str, text: str, match: re.Match[str], *, plain: bool) -> Mention:
    command = text[text.rfind("`", 0, match.start()) + 1 : match.end()]
    command += text[match.end() :].partition("`")[0]
    elsewhere = bool(re.search(_ELSEWHERE, command))
    return Mention(kind, match["name"], match.start("name"), plain, elsewhere)
