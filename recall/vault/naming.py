"""The subject, relation and id that a statement's own words suggest."""

from __future__ import annotations

import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from recall.english.wording import first_clause, plain
from recall.vault.claim import Claim, term_key

_MAX_SLUG = 48
_WORD = re.compile(r"[^\W_]+(?:'[a-z]+)?")
_NEGATIONS = frozenset("never not no don't doesn't mustn't shouldn't can't cannot avoid".split())
_FILLER = _NEGATIONS | frozenset(
    """a all also always an and any as at by do does each every for from i in into it its just
    my of on only or our please that the their them these this those through to us via we with
    you your be been""".split()
)
# The verb that ends a statement's subject: "the dev server RUNS on port 8080".
_LINKS = frozenset(
    """is are was were has have must should shall may can will go goes run runs use uses live lives
    need needs require requires listens stays stay belongs belong gets get takes comes""".split()
)
_COMMANDS = frozenset(
    """add answer ask build bump call check commit create delete deploy document edit follow format
    import indent install keep log make merge modify name open pin prefer push put read rebase
    record remove reply return run set sign squash store test touch update use write""".split()
)


class Naming(NamedTuple):
    subject: str
    relation: str
    slug: str


def suggest(statement: str, vocabulary: Sequence[Claim]) -> Naming:
    """A subject, a relation and a slug, in terms that `vocabulary` already uses where it can."""
    text = plain(statement)
    opening = _WORD.findall(first_clause(text))
    spoken = opening if len(_content(opening)) > 1 else _WORD.findall(text)
    words = _content(spoken)
    link = next((i for i, word in enumerate(words) if i and word in _LINKS), None)
    if (
        link is not None
        and link <= 4
        and (words[0] not in _COMMANDS or words[link] not in _COMMANDS)
    ):
        subject = words[:link][-3:]
        relation = [word for word in words[link:] if word not in _LINKS][:2] or [words[link]]
        slug = subject + relation
    else:
        slug = words[:4]
        subject, relation = (slug[1:], slug[:1]) if len(slug) > 1 else (slug, [])
    if spoken and spoken[0] in _NEGATIONS:
        slug = [spoken[0], *slug]
    fallback = f"{zlib.crc32(statement.encode()):08x}"
    known_subject = _known(words, (claim.subject for claim in vocabulary))
    if known_subject:
        rest = [word for word in subject + relation if word not in plain(known_subject)]
        relation = rest[-2:] or relation
    relations = (claim.relation for claim in vocabulary if claim.subject == known_subject)
    return Naming(
        known_subject or "-".join(subject)[:_MAX_SLUG] or fallback,
        _known(words, relations) or "-".join(relation)[:_MAX_SLUG] or "rule",
        _kebab(slug) or fallback,
    )


def _content(words: list[str]) -> list[str]:
    """Numbers are left out: they are the values that a later claim changes."""
    return [word.partition("'")[0] for word in words if word not in _FILLER and not word.isdigit()]


def _known(words: list[str], terms: Iterable[str]) -> str:
    """The longest of `terms` that the words spell out."""
    runs = {"".join(words[i : i + size]) for size in (1, 2, 3, 4) for i in range(len(words))}
    found = [term for term in set(terms) if term_key(term) in runs]
    return max(found, key=lambda term: (len(term), term), default="")


def _kebab(words: list[str]) -> str:
    folded = unicodedata.normalize("NFKD", " ".join(words)).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", folded.replace("'", "")))[:_MAX_SLUG].rstrip("-")
