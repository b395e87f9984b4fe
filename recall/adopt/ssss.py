"""A claim as a memory node of SSSS 0.9, the format of Total Recall's vault."""

from collections.abc import Sequence

from recall.vault import frontmatter
from recall.vault.claim import GUARD_LISTS, PROPOSED, VERBATIM, Claim
from recall.vault.frontmatter import Bare

_FACT_CATEGORIES = {"decision": "decisions", "pattern": "patterns"}
_IMPORTANCE = {"absolute": 5, "high": 4, "normal": 3, "low": 2}
_OWN_LISTS = ("paths", *GUARD_LISTS, "allow_commands", "headings")


def category(claim: Claim) -> str:
    """Rules, and only rules, go in the three categories that Total Recall compiles."""
    if not claim.modality:
        return _FACT_CATEGORIES.get(claim.type, "facts")
    if claim.type == "correction":
        return "anti-patterns"
    return "invariants" if claim.modality.startswith("must") else "preferences"


def node(claim: Claim, slug: str, details: str, saved: str, replaced_by: str = "") -> str:
    """The node's text. What SSSS has no field for goes in `x_recall_` extensions.

    `saved` dates a claim that gives no date of its own.
    """
    polarity = "directive_must_not" if claim.modality.endswith("_not") else "directive_must"
    fields: dict[str, str | Sequence[str]] = {
        "type": "memory",
        "schema_version": Bare(2),
        "slug": slug,
        "category": category(claim),
        "title": claim.title,
        "description": claim.statement,
        "timestamp": Bare(claim.modified or claim.created or saved),
        "status": "draft" if claim.status == PROPOSED else claim.status,
        "confidence": Bare(f"{1 if claim.confidence is None else claim.confidence:.2f}"),
        "importance": Bare(_IMPORTANCE[claim.priority]),
        "modality": claim.modality or "descriptive",
        "sentiment_polarity": polarity if claim.modality else "descriptive",
        "subject": "agent" if claim.modality else "project",
        "predicate": claim.relation or "states",
        "object": claim.subject or slug,
        "priority": claim.priority,
        "created": Bare(claim.created),
        "expires_at": Bare(claim.expires and f"{claim.expires}T00:00:00Z"),
        "superseded_by": replaced_by,
        "x_recall_type": claim.type,
        "x_recall_form": claim.form or (VERBATIM if claim.is_excerpt else ""),
        "x_recall_position": Bare(f"{claim.position:g}") if claim.is_excerpt else "",
        "x_recall_bullet": claim.bullet,
        "x_recall_guard_level": claim.guard_level,
        "x_recall_require_before": claim.require_before,
    }
    lists = {"tags": claim.topics, "supersedes": claim.supersedes}
    lists |= {f"x_recall_{name}": getattr(claim, name) for name in _OWN_LISTS}
    lines = [_line(key, value) for key, value in fields.items() if value]
    # The reference parser cuts an inline list at every comma, and reads no inline map.
    for key, values in lists.items():
        lines += [f"{key}:", *(f"  - {_line('x', v)[3:]}" for v in values)] if values else []
    lines += ["source:", "  type: import"]
    lines += [] if claim.by_person else ["  " + _line("agent", claim.source.partition("@")[0])]
    if claim.half_life_days:
        lines += ["decay:", f"  half_life_days: {claim.half_life_days:g}"]
    body = (claim.statement, claim.why and f"**Why:** {claim.why}", details)
    return "\n".join(["---", *lines, "---", "\n\n".join(filter(None, body)), ""])


def _line(key: str, value: str | Sequence[str]) -> str:
    return frontmatter.render({key: value}).split("\n")[1]
