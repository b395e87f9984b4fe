"""Hand-written lines that contradict a line of another instruction file.

Only files that apply to the same paths are compared: a narrower file may make an exception.
"""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from recall import paths
from recall.english import negation
from recall.english.wording import plain
from recall.finding import Finding
from recall.instructions import imports, rule_files
from recall.lint import disagreement
from recall.lint.disagreement import RIVALS, keys_of, words_of
from recall.lint.prose import Sentence
from recall.vault.claim import Claim

CODE = "files-disagree"

Written = Mapping[str, tuple[str, Sequence[Sentence]]]
"""Each file's text and sentences, by its name."""

_CLAUSE_END = re.compile(r"[,;(—–]| - | (?=not |never |instead of |rather than |over )")
_CHOOSES = re.compile(r"\b(?:uses?|prefer)\b|package manager")
_REFUSES = re.compile(r"\s*(?:instead|rather|over)\b")
_PROVISO = re.compile(r"\b(?:except|unless|but|if|when)\b")
_NO_PURPOSE = frozenset(
    words_of(
        "this project repo repository everything exclusively important package manager management"
        " dependency dependencies install installing indent indentation"
    )
)
_LANGUAGES = frozenset(words_of("go java javascript makefile python ruby rust typescript yaml"))


class _Choice(NamedTuple):
    """A sentence picks `tool`, or bans it. With no `purpose`, it does so for everything."""

    tool: str
    banned: bool
    purpose: frozenset[str]


def find(top: str, written: Written) -> Iterator[Finding]:
    for folder, names in _groups(top, written):
        holders: dict[Sentence, list[str]] = {}
        for name in names:
            for sentence in filter(_is_statement, written[name][1]):
                holders.setdefault(sentence, []).append(name)
        said = {name: {sentence.text for sentence in written[name][1]} for name in names}
        place = {sentence: at for at, sentence in enumerate(holders)}
        pairs = {tuple(sorted(pair, key=place.__getitem__)) for pair in _pairs(list(holders))}
        for first, second in sorted(pairs):
            here, there = holders[second][0], holders[first][0]
            # A file that says both means both, each in its own setting.
            if first.text in said[here] or second.text in said[there]:
                continue
            if _setting(top, folder, first) == _setting(top, folder, second):
                message = f'"{second.text}" disagrees with {there}:{first.line}, "{first.text}"'
                path = os.path.join(top, here)
                yield Finding(path, second.line, CODE, f"{message}; change one of them")


def _groups(top: str, written: Written) -> Iterator[tuple[str, list[str]]]:
    """The files that apply to the same paths, with what they import, and their folder."""

    def resolve(name: str) -> str | None:
        real = "" if "\0" in name else paths.shown(os.path.realpath(os.path.join(top, name)), top)
        return real if real in written and not rule_files.is_personal(real) else None

    groups: dict[tuple[str, frozenset[str]], list[str]] = {}
    for name in dict.fromkeys([*rule_files.PLAIN_FILES, *written]):
        if (real := resolve(name)) and (folder := rule_files.folder_of(name)) is not None:
            scope = rule_files.scope_of(name, written[real][0])
            if scope.mode in (rule_files.ALWAYS, rule_files.BY_GLOB):
                groups.setdefault((folder, frozenset(scope.globs)), []).append(name)
    for (folder, _), names in groups.items():
        if len(reached := imports.reached(names, resolve, lambda real: written[real][0])) > 1:
            yield folder, reached


def _is_statement(sentence: Sentence) -> bool:
    """Not code, a heading, a table's row, or an item whose lead-in may turn it round."""
    return bool(sentence.word_lines) and not negation.rejects(plain(sentence.lead))


def _pairs(sentences: list[Sentence]) -> Iterator[tuple[Sentence, Sentence]]:
    claims = [Claim(str(at), sentence.text) for at, sentence in enumerate(sentences)]
    for sentence, claim in disagreement.find(claims, sentences):
        yield sentence, sentences[int(claim.id)]
    choices = [(sentence, choice) for sentence in sentences for choice in _choices(sentence.text)]
    for (sentence, one), (other_sentence, other) in permutations(choices, 2):
        if one.banned or sentence == other_sentence:
            continue
        if other.banned:
            clash = one.tool == other.tool and other.purpose in (one.purpose, frozenset())
        else:
            rivals = one.tool != other.tool and RIVALS[one.tool] == RIVALS[other.tool]
            clash = rivals and one.purpose == other.purpose
        if clash:
            yield sentence, other_sentence


def _choices(text: str) -> Iterator[_Choice]:
    """What "Use pnpm for scripts, not npm" picks and bans."""
    first, *later = _CLAUSE_END.split(plain(text).replace("*", ""))
    tools = RIVALS.keys() & words_of(first)
    if len(tools) != 1 or not _CHOOSES.search(first):
        return
    purpose = frozenset(keys_of(words_of(first)) - _NO_PURPOSE)
    others = [clause for clause in later if RIVALS.keys() & words_of(clause)]
    refused = all(negation.negates(clause) or _REFUSES.match(clause) for clause in others)
    if refused and not _PROVISO.search(" ".join(later)):
        yield _Choice(tools.pop(), negation.rejects(first), purpose)
        for words in map(words_of, others):
            if not keys_of(words) - {"instead", "rather", "than", "over", "or"}:
                yield from (_Choice(tool, True, purpose) for tool in RIVALS.keys() & words)


def _setting(top: str, folder: str, sentence: Sentence) -> set[str]:
    """The languages and the folders that its heading or lead-in names."""
    names = re.findall(r"\w[\w./-]*", sentence.lead.lower())
    folders = {n for n in names if os.path.isdir(posixpath.join(top, folder, n))}
    return folders | _LANGUAGES.intersection(words_of(sentence.lead))
