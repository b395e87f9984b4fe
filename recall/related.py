"""The claims and hand-written lines on the same subject as a claim. They are only ever shown."""

import os
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from math import log, sqrt
from typing import NamedTuple

import apsw

from recall import credentials, files, globs, limits, markdown, paths
from recall.english import topics
from recall.english.stop_words import STOPWORDS
from recall.errors import RecallError
from recall.index import tokens
from recall.instructions import markers, rule_files
from recall.vault import conflicts
from recall.vault.claim import Claim

MOST = 3
_MOST_WORDS, _MOST_CHARACTERS = 24, 400
_USUAL_BYTES = 40
_NEAR_WEIGHT, _PART_WEIGHT = 0.8, 0.6
_TABLES = ((1.0, topics.SAME), (0.9, topics.RIVALS), (_NEAR_WEIGHT, topics.NEAR))
_FLOOR, _LINE_FLOOR, _SHARE_OF_BEST = 0.13, 0.22, 0.4
# A few claims say little about which words are rare, so this many others are assumed.
_ASSUMED_TEXTS = 50
_ENDINGS = frozenset(
    b""",s,e,es,d,ed,y,ies,ied,ing,ings,er,ers,or,ors,ly,ally,al,als,ion,ions,ation,ations,ate,ated,
ates,ating,age,ment,ments,ent,ents,ency,encies,ence,ance,ity,able,ive,ic,ics,ure,ures,ise,ize,ised,
ized,ted,ting,ter,ped,ping,ged,ging,ger,ned,ning,led,ling""".replace(b"\n", b"").split(b",")
)
_PLAIN = bytes(b if b > 127 or chr(b).isalnum() or b == 10 else 32 for b in range(256))


class Line(NamedTuple):
    path: str
    line: int
    text: str


def claims(claim: Claim, others: Sequence[Claim], first: Sequence[Claim] = ()) -> list[Claim]:
    """Up to three of `others`, best first. Those in `first` are known to be related."""
    found = nearest(claim.statement, [other.statement for other in others])
    return list(dict.fromkeys([*first, *(others[at] for at in found)]))[:MOST]


def lines(claim: Claim, top: str, shown: Sequence[Claim] = ()) -> list[Line]:
    """Up to three lines of the instruction files at the top and above the claim's `paths`."""
    own = [line for name in _files(claim, top) for line in _lines(top, name)]
    own = list({line.text: line for line in reversed(own)}.values())[::-1]
    found = (own[at] for at in nearest(claim.statement, [line.text for line in own], _LINE_FLOOR))
    said = {conflicts.gist(each.statement) for each in shown}
    return [
        line._replace(text=credentials.masked(line.text))
        for line in found
        if conflicts.gist(line.text) not in said
    ]


def nearest(statement: str, texts: Sequence[str], floor: float = _FLOOR) -> list[int]:
    """The indexes of up to three texts that share the statement's rarer words, best first.

    All texts are searched as one string, since cutting thousands into words would be slow.
    """
    if not texts:
        return []
    joined = " \n ".join(text[:_MOST_CHARACTERS].replace("\n", " ") for text in texts)
    data = tokens.composed(f" {joined} ").lower().encode(errors="replace").translate(_PLAIN)
    rows = data.split(b"\n")
    ends = list(accumulate(len(row) + 1 for row in rows))
    total = len(texts) + _ASSUMED_TEXTS

    @cache
    def holding(needle: str) -> frozenset[int]:
        found, wanted, at = [], needle.encode(), 0
        is_stem = needle[0] == " " != needle[-1]
        while (at := data.find(wanted, at)) >= 0:
            at += len(wanted)
            if not is_stem or data[at : data.find(b" ", at)] in _ENDINGS:
                found.append(bisect_right(ends, at - 1))
        return frozenset(found)

    terms = _terms(statement)
    scores: dict[int, float] = {}
    evidence: dict[int, float] = {}
    for place, term in enumerate(terms):
        matched: set[int] = set()
        for weight, needles in term:
            fresh = set().union(*map(holding, needles)) - matched
            matched |= fresh
            rarity = log(total / (len(matched) or 1)) / log(total)
            # The subject tends to come first, and the reason last.
            value = weight * rarity / (1 + place / 20)
            for at in fresh:
                scores[at], evidence[at] = scores.get(at, 0) + value, evidence.get(at, 0) + weight
    # One shared word means more between two short texts than between two long ones.
    # One word that is merely near means nothing.
    scale = sqrt(sqrt(len(terms) + 1))
    ranked = sorted(
        (-score / scale / (len(rows[at]) / _USUAL_BYTES + 1), at)
        for at, score in scores.items()
        if evidence[at] > _NEAR_WEIGHT
    )
    least = max(floor, -ranked[0][0] * _SHARE_OF_BEST) if ranked else 0
    return [at for score, at in ranked[:MOST] if -score >= least]


@cache
def _terms(statement: str) -> list[list[tuple[float, list[str]]]]:
    """For each word of the subject, what to look for and what it is worth, the surest first."""
    db = apsw.Connection(":memory:")
    tokenizer = tokens.Tokenizer(db)

    def start(word: str) -> str:
        """The letters that a word shares with its stem, and so with its other forms."""
        stem = tokenizer.stems(word)
        return next(stem[:end] for end in range(len(stem), -1, -1) if word.startswith(stem[:end]))

    def forms(word: str) -> list[str]:
        if tokens.is_cjk(word):
            return [word]
        if "-" in word:
            return [f" {word.replace('-', ' ')}"]
        if len(short := start(word)) > 3:
            return [f" {short}"]
        return [f" {word} ", *(f" {short}{end} " for end in ("", "s", "ed", "ing"))]

    words = tokenizer.words(tokens.expand(statement[:_MOST_CHARACTERS]))
    phrases = dict(zip(words, map("-".join, pairwise(words)), strict=False))
    code = tokenizer.words(" ".join(statement.split("`")[1::2]))
    skipped = (STOPWORDS | topics.GENERAL).difference(code)
    words = [word for word in words if word not in skipped and not word.isdigit()]
    words = list({start(word): word for word in words if len(word) > 1}.values())[:_MOST_WORDS]
    found = []
    for word in words:
        short = start(word)
        spellings = {word, short, f"{short}e", f"{short}y", word.removesuffix("s")}
        spellings.add(phrases.get(word, word).removesuffix("s"))
        term = [(1.0, forms(word))]
        for weight, table in _TABLES:
            others = topics.beside(spellings, table)
            term.append((weight, [needle for other in others for needle in forms(other)]))
        found.append([*term, (_PART_WEIGHT, [short] if len(short) > 3 else [])])
    db.close()
    return found


def _files(claim: Claim, top: str) -> list[str]:
    starts = [start for glob in claim.paths for start in globs.fixed_starts(glob)]
    folders = [s[: at + 1] for s in starts for at, letter in enumerate(f"{s}/") if letter == "/"]
    folders = ["", *(f"{folder.rstrip('/')}/" for folder in folders)]
    inside = (f for f in dict.fromkeys(folders) if paths.stays_in_tree(f"{top}/{f}.", top) or not f)
    return [name for folder in inside for name in rule_files.in_folder(top, folder)]


def _lines(top: str, name: str) -> Iterator[Line]:
    path = os.path.join(top, name)
    try:
        text = ""
        if paths.stays_in_tree(path, top):
            text = markers.without_block(files.read_text(path, limit=limits.DOCUMENT_BYTES))
    except RecallError:
        return  # `recall doctor` names it.
    rows = markdown.without_fences(text.split("\n"))
    start = markdown.frontmatter_end(rows)
    for number, row in enumerate(rows[start:], start + 1):
        if (row := row.strip()) and not row.startswith(("#", "<", "@")):
            yield Line(path, number, row[2:] if row.startswith(("- ", "* ", "+ ")) else row)
