"""Reading a Total Recall vault: SSSS memory nodes, of any revision, as unsaved claims."""

import os
import re
from typing import NamedTuple

from recall import files, limits, markdown, paths
from recall.english import directives, wording
from recall.errors import BadFile, Refused, StorageError
from recall.finding import Finding
from recall.instructions import outline
from recall.vault import claimfile, draft, frontmatter
from recall.vault.claim import (
    ACTIVE,
    GUARD_LEVELS,
    ID_PREFIXES,
    MODALITIES,
    OCCASIONS,
    PRIORITIES,
    PROPOSED,
    SUPERSEDED,
    Claim,
)

VAULT = "memory-vault"
BINDING_CATEGORIES = ("invariants", "preferences", "anti-patterns", "corrections")
_PLACES = (VAULT, f".agent/skills/total-recall/{VAULT}", f".agent/{VAULT}")
_TYPES = {
    "invariants": "preference",
    "preferences": "preference",
    "anti-patterns": "correction",
    "corrections": "correction",
    "patterns": "pattern",
    "decisions": "decision",
}
_RULE_HEADINGS = ("rule", "the rule", "rules", "directive", "instruction", "decision")
_STATUSES = {"": ACTIVE, "active": ACTIVE, "draft": PROPOSED}
_STATUSES |= dict.fromkeys(("superseded", "deprecated", "archived"), SUPERSEDED)


class MemoryNode(NamedTuple):
    """`details` is the body past the statement. `replaces` and `replaced_by` hold slugs."""

    slug: str
    path: str
    claim: Claim
    details: str
    replaces: tuple[str, ...]
    replaced_by: tuple[str, ...]


def vault_in(folder: str) -> str | None:
    """The vault in `folder`, which may be a repo, a Total Recall folder or the vault itself."""
    for place in _PLACES:
        if os.path.isdir(path := os.path.join(folder, *place.split("/"))):
            return path
    is_vault = os.path.basename(folder) == VAULT or any(
        os.path.isdir(os.path.join(folder, category))
        for category in ("invariants", "anti-patterns", "preferences", "lore")
    )
    return folder if is_vault else None


def read(vault: str, today: str) -> tuple[list[MemoryNode], list[Finding]]:
    """The vault's memory nodes, and a warning for each file that cannot be used."""
    nodes, findings = [], []
    for folder, folders, names in os.walk(vault):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(n for n in names if n.endswith(".md") and not n.startswith(".")):
            path = os.path.join(folder, name)
            try:
                if not paths.inside(os.path.realpath(path), os.path.realpath(vault)):
                    raise Refused("it links out of the vault; copy the file in")
                nodes += _node(path, today)
            except BadFile as error:
                findings.append(Finding(path, error.line, "not-adopted", f"left: {error.cause}"))
            except (Refused, StorageError) as error:
                findings.append(Finding(path, 1, "not-adopted", f"left: {error}"))
    return nodes, findings


def _node(path: str, today: str) -> list[MemoryNode]:
    text = files.read_text(path, limit=limits.CLAIM_BYTES)
    page = frontmatter.parse(text, path)

    def field(*keys: str) -> str:
        values = (page.fields.get(key) for key in keys)
        return next((" ".join(v.split()) for v in values if v and isinstance(v, str)), "")

    def listed(key: str) -> tuple[str, ...]:
        value = page.fields.get(key) or ()
        return (value,) if isinstance(value, str) else value

    def choice(key: str, allowed: tuple[str, ...]) -> str:
        if field(key) not in ("", *allowed):
            cause = f"`{key}` is not known; use one of {', '.join(allowed)}"
            raise BadFile(path, page.line_of(key), cause)
        return field(key)

    category = field("category").lower() or os.path.basename(os.path.dirname(path))
    if field("type").lower() not in ("memory", "") or category == "daily":
        return []
    if field("status").lower() not in _STATUSES:
        cause = f"`status` is not known; use one of {', '.join(filter(None, _STATUSES))}"
        raise BadFile(path, page.line_of("status"), cause)
    for number, line in enumerate(text.split("\n"), 1):
        try:
            draft.check_text("node", line)
        except Refused as error:
            raise BadFile(path, number, str(error).replace(", so nothing was saved", "")) from None
    slug = field("slug") or os.path.basename(path)[:-3]
    sections = _sections(page.body)
    why = " ".join(sections.pop("why", ("", ""))[1].split())
    named = next((name for name in _RULE_HEADINGS if name in sections), "")
    first = named or next((n for n in sections if n in ("", field("title").lower())), None)
    opening, rest = _split_body(sections.pop(first)[1]) if first is not None else ("", "")
    details = "\n\n".join(
        filter(None, [rest, *(text for pair in sections.values() for text in pair)])
    )
    is_whole = opening and (named or field("x_recall_type"))  # Our export adds a title.
    statement = _statement("" if is_whole else field("title"), opening or field("description"))
    if field("x_recall_form") and isinstance(written := page.fields.get("description"), str):
        statement, details = written, page.body.replace("\r\n", "\n").partition(written)[2].strip()
    if not statement:
        raise BadFile(path, 1, "it has neither a title nor a body; give it one")
    kind = field("x_recall_type") if field("x_recall_type") in ID_PREFIXES else ""
    kind = kind or _TYPES.get(category, "fact")
    expires = claimfile.parse_timestamp(field("expires_at"))[:10]
    ended = field("superseded_by") or (expires and expires < today)
    created = claimfile.parse_timestamp(field("created", "timestamp"))
    name = "-".join(re.findall("[a-z0-9]+", slug.lower()))[:80].rstrip("-")
    claim = Claim(
        id=f"{ID_PREFIXES[kind]}-{name.removeprefix(ID_PREFIXES[kind] + '-') or 'node'}",
        statement=statement,
        why=why,
        form=draft.form_of(statement),
        headings=listed("x_recall_headings"),
        position=_number(field("x_recall_position"), 10_000_000),
        bullet=field("x_recall_bullet"),
        title=claimfile.short_title(field("title") or statement),
        type=kind,
        subject=field("object", "subject"),
        relation=field("predicate"),
        derived=True,  # Many nodes share one default triple, and must not compete.
        modality=_modality(
            category, field("modality").lower(), field("sentiment_polarity").lower(), statement
        ),
        priority=field("priority").lower() if field("priority").lower() in PRIORITIES else "normal",
        status=SUPERSEDED if ended else _STATUSES[field("status").lower()],
        source=_nested_word(page, "source", "agent"),
        paths=listed("x_recall_paths"),
        topics=listed("tags"),
        created=created,
        modified=claimfile.parse_timestamp(field("updated", "timestamp")) or created,
        expires=expires,
        confidence=_number(field("confidence"), 1),
        half_life_days=_number(_nested_word(page, "decay", "half_life_days"), 100_000),
        deny_commands=listed("x_recall_deny_commands"),
        deny_paths=listed("x_recall_deny_paths"),
        deny_text=listed("x_recall_deny_text"),
        allow_commands=listed("x_recall_allow_commands"),
        guard_level=choice("x_recall_guard_level", GUARD_LEVELS),
        require_commands=listed("x_recall_require_commands"),
        require_before=choice("x_recall_require_before", OCCASIONS),
        require_paths=listed("x_recall_require_paths"),
    )
    if named and claim.modality:  # The node's own direction is that of its title.
        direction = "_not" if directives.modality(statement).endswith("_not") else ""
        claim = claim._replace(modality=claim.modality.removesuffix("_not") + direction)
    if reason := re.match(r"(?is)(?:\*\*Why:\*\*|Why:)(.*?)(?:\n\s*\n|\Z)", details):
        claim, details = claim._replace(why=" ".join(reason[1].split())), details[reason.end() :]
    return [MemoryNode(slug, path, claim, details, listed("supersedes"), listed("superseded_by"))]


def _sections(body: str) -> dict[str, tuple[str, str]]:
    """Each heading's line and the text below it, by its name. Text above them all has no name."""
    lines = body.replace("\r\n", "\n").strip().split("\n")
    found: dict[str, tuple[str, list[str]]] = {"": ("", [])}
    name = ""
    for line, prose in zip(lines, markdown.without_fences(["", *lines])[1:], strict=True):
        if re.match(r"#{1,6} ", prose):
            name = line.strip("#:? ").lower()
            found.setdefault(name, (line, []))
        else:
            found[name][1].append(line)
    texts = {name: (line, "\n".join(below).strip()) for name, (line, below) in found.items()}
    # A title above the text is not part of it.
    if not texts[""][1] and (top := next((n for n in texts if texts[n][0][:2] == "# "), None)):
        texts[""] = ("", texts.pop(top)[1]) if top not in ("why", *_RULE_HEADINGS) else texts[""]
    return {name: pair for name, pair in texts.items() if pair[1]}


def _split_body(body: str) -> tuple[str, str]:
    """The body's first paragraph, with any list or code that it leads to, and the rest."""
    lines, blocks = body.split("\n"), outline.blocks(body, longest=len(body))
    if not blocks or blocks[0].kind not in (outline.PARAGRAPH, outline.BULLETS, outline.STEPS):
        return "", body
    leads_in = blocks[0].text.endswith(":") and len(blocks) > 1
    end = blocks[1].end if leads_in else blocks[0].end
    first = "\n".join(lines[:end]).partition("\n**Why")[0]
    if len(first) > 2000 or first.startswith("**Why"):
        return "", body
    return draft.tidy_statement(first), body[len(first) :].strip()


def _statement(title: str, opening: str) -> str:
    """The title comes first, unless the body repeats it: a node's modality refers to its title."""
    stem = wording.plain(title).rstrip(".… ")
    if not opening or stem in wording.plain(opening):
        return opening or title
    gap = " " if opening[0].isalpha() or "\n" not in opening else "\n"  # A list starts a line.
    return f"{title}{'' if title.endswith(tuple('.!?:')) else '.'}{gap}{opening}"


def _modality(category: str, given: str, polarity: str, statement: str) -> str:
    if category not in BINDING_CATEGORIES:
        return ""
    if (given := re.sub("[ -]", "_", given)) in MODALITIES:
        return given
    if polarity == "directive_must_not":
        return "must_not"
    worded = wording.modality(statement)
    # An anti-pattern that only names a practice forbids it.
    if category == "anti-patterns" and worded == "should" and not directives.instructs(statement):
        return "should_not"
    return worded.replace("should", "must") if category == "invariants" else worded


def _nested_word(page: frontmatter.Page, outer: str, inner: str) -> str:
    """One plain word from a nested map, in block or flow style."""
    found = re.search(
        rf"(?m)^{outer}:(?:.*?[{{,]|.*\n(?:[ \t].*\n)*?[ \t])"
        rf"[ \t]*{inner}: *[\"']?([\w.-]{{1,64}})",
        page.head,
    )
    return found[1] if found and found[1] != "null" else ""


def _number(text: str, most: int) -> float | None:
    return float(text) if re.fullmatch(r"(?:\d*+\.)?\d+", text) and float(text) <= most else None
