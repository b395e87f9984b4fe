"""An index of a vault's claims and a page for each topic, for Obsidian or any Markdown viewer."""

import re
from collections import Counter
from collections.abc import Sequence
from zlib import crc32

from recall.instructions import markers
from recall.vault import standing
from recall.vault.claim import ACTIVE, PROPOSED, SUPERSEDED, Claim, Identity, term_key
from recall_compiler.core import escape
from recall_compiler.core.splice import splice

INDEX, TOPICS = "INDEX.md", "topics"
INTRO = "recall writes this page from the claims. Change those, and not this block."

_FIRST, _LAST = "<!-- prettier-ignore-start -->", "<!-- prettier-ignore-end -->"
_HEADINGS = {ACTIVE: "## Claims", PROPOSED: "## Proposed", SUPERSEDED: "## Superseded"}
_TOPICS, _PAIRS = "## Topics", "## Subjects and relations"
_OUR_LINE = (
    r"# (?:Index|Topic: .+)|- \[.*\]\(\S+\)(?: \(.*\))?|- `.*` / `.*` \(\d+\)|\[Index\]\(\S+\)"
)
_STEM_LENGTH = 60
_RESERVED = r"con|prn|aux|nul|com\d|lpt\d|agents|claude|gemini|"


def pages(claims: Sequence[Claim], vault: str, topics: str = TOPICS) -> dict[str, list[str]]:
    """Each page's lines, by its name within `vault`. The claims' paths start with `vault`."""
    live = set(standing.live(claims))
    shown = [
        claim._replace(status=SUPERSEDED) if claim.status == ACTIVE and claim not in live else claim
        for claim in sorted(claims, key=lambda claim: (claim.scope, claim.id, claim.path))
    ]
    by_topic = _by_topic(shown)
    names = {topic: f"{topics}/{_stem(topic)}.md" for topic in by_topic}
    links = [f"- {_link(t, names[t])} ({len(held)})" for t, held in by_topic.items()]
    index = [*_section(_TOPICS, links), *_section(_PAIRS, _pairs(shown)), *_lists(shown, vault, "")]
    found = {INDEX: _page("Index", index)} if claims else {}
    up = "../" * (topics.count("/") + 1)
    for topic, held in by_topic.items():
        lines = [f"[Index]({up}{INDEX})", "", *_lists(held, vault, up)]
        found[names[topic]] = _page(f"Topic: {_text(topic)}", lines)
    return found


def rewrite(text: str | None, lines: Sequence[str], path: str) -> str | None:
    """A page's file with `lines` in its block, and the user's text around that kept.

    With no lines the block goes. None stands for no file.
    """
    return splice(
        text, markers.find(text or "", path), ["", INTRO, "", *lines, ""] if lines else []
    )


def is_generated(line: str) -> bool:
    """Whether a page might have had this line."""
    fixed = (INTRO, _FIRST, _LAST, _TOPICS, _PAIRS, *_HEADINGS.values())
    return line in fixed or bool(re.fullmatch(_OUR_LINE, line))


def _by_topic(claims: Sequence[Claim]) -> dict[str, list[Claim]]:
    """Spellings of a topic that differ in case or spacing share the first one's page."""
    spellings: dict[str, str] = {}
    found: dict[str, dict[Claim, None]] = {}
    for claim in claims:
        for topic in filter(term_key, map(escape.one_line, claim.topics)):
            found.setdefault(spellings.setdefault(term_key(topic), topic), {})[claim] = None
    return {topic: list(found[topic]) for topic in sorted(found, key=term_key)}


def _pairs(claims: Sequence[Claim]) -> list[str]:
    first: dict[Identity, Claim] = {}
    counts: Counter[Identity] = Counter()
    for claim in claims:
        if claim.status == ACTIVE and (identity := claim.identity):
            first.setdefault(identity, claim)
            counts[identity] += 1
    return [
        f"- {escape.code(claim.subject)} / {escape.code(claim.relation)} ({counts[identity]})"
        for identity, claim in sorted(first.items())
    ]


def _lists(claims: Sequence[Claim], vault: str, up: str) -> list[str]:
    lines = []
    for status, heading in _HEADINGS.items():
        lines += _section(heading, [_item(c, vault, up) for c in claims if c.status == status])
    return lines


def _item(claim: Claim, vault: str, up: str) -> str:
    name = claim.path.removeprefix(vault).replace("\\", "/").lstrip("/")
    details = (claim.modality.replace("_", " ") or claim.type, claim.scope)
    label = ", ".join(_text(detail) for detail in details if detail != "project")
    return f"- {_link(claim.title or claim.statement or claim.id, up + name)} ({label})"


def _section(heading: str, items: Sequence[str]) -> list[str]:
    return [heading, "", *items, ""] if items else []


def _page(title: str, lines: Sequence[str]) -> list[str]:
    return [_FIRST, "", f"# {title}", "", *lines, _LAST]


def _link(text: str, name: str) -> str:
    def quoted(match: re.Match[str]) -> str:
        return "".join(f"%{byte:02X}" for byte in match[0].encode(errors="replace"))

    address = re.sub(r"[^\w./-]", quoted, name)
    return f"[{_text(text)}]({address})"


def _text(text: str) -> str:
    """No tag, link, comment or formula may start in a claim's words."""
    return re.sub(r"[\\`*_\[\]<>#|~=$%&^]", r"\\\g<0>", escape.one_line(text))


def _stem(topic: str) -> str:
    """A name that every file system takes, that no agent loads, and that no other topic has."""
    plain = re.sub(r"[\s_-]+", "-", topic.casefold()).strip("-")
    stem = "-".join(re.findall("[a-z0-9]+", plain))[:_STEM_LENGTH]
    if stem == plain and not re.fullmatch(_RESERVED, stem):
        return stem
    return f"{stem or 'topic'}-{crc32(term_key(topic).encode()):08x}"
