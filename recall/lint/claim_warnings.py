"""What `lint` adds to `check`: warnings that read the clock, or that need every layer."""

import os
import re
from collections.abc import Collection, Iterator, Sequence

from recall.errors import did_you_mean
from recall.finding import Finding
from recall.lint.claim_errors import about, forks
from recall.vault import reconcile, standing, upkeep
from recall.vault.catalog import Catalog
from recall.vault.claim import ACTIVE, HUMAN, SUPERSEDED, Claim, term_key

_SHORTEST_MISSPELT = 6


def warnings(catalog: Catalog, now: str, agents: Collection[str]) -> list[Finding]:
    live = standing.live(catalog.claims)
    return [
        *_dates(live, now),
        *_sources(catalog.claims, agents),
        *_vocabulary(live),
        *_missing_predecessors(catalog),
        *forks(catalog.claims),
        *_retired_by_each_other(catalog.claims),
    ]


def _dates(live: Sequence[Claim], now: str) -> Iterator[Finding]:
    for claim in live:
        if upkeep.expired([claim], now):
            message = f"{claim.id} expired on {claim.expires} and still holds"
            yield about(claim, "expired", f"{message}; run `recall forget {claim.id}`")
        elif reconcile.is_due(claim, now):
            message = (
                f"{claim.id} is due for review since {claim.review_after};"
                f" `recall review accept {claim.id}` if it holds, else `recall forget {claim.id}`"
            )
            yield about(claim, "review-due", message)


def _sources(claims: Sequence[Claim], agents: Collection[str]) -> Iterator[Finding]:
    for claim in claims:
        name, _, machine = claim.source.partition("@")
        # An address has a dot after its @, and the machine names that recall writes have none.
        known = name.lower() in agents or (name and machine and "." not in machine)
        if claim.status == ACTIVE and not claim.by_person and not known:
            message = (
                f"`source: {claim.source}`{did_you_mean(name, [HUMAN, *agents])} counts as an"
                f" agent, so any agent may retire {claim.id}; "
                "if a person said it, write `source: human`"
            )
            yield about(claim, "unknown-source", message)


def _vocabulary(live: Sequence[Claim]) -> Iterator[Finding]:
    """Two spellings of one term hide a conflict, since only equal identities compete."""
    groups: dict[tuple[str, str], dict[str, tuple[str, Claim]]] = {}
    for claim in sorted(live, key=lambda claim: (claim.created, claim.id)):
        terms = [("topic", "", topic) for topic in claim.topics if not claim.origin]
        if not claim.derived:
            terms.append(("subject", "", claim.subject))
            terms.append(("relation", term_key(claim.subject), claim.relation))
        for field, within, term in terms:
            groups.setdefault((field, within), {}).setdefault(term_key(term), (term, claim))
    for (field, _), spellings in groups.items():
        first: dict[str, tuple[str, Claim]] = {}
        for term, claim in spellings.values():
            forms = _forms(term)
            if near := next((first[form] for form in forms if form in first), None):
                message = (
                    f"the {field} `{term}` is close to `{near[0]}` of {near[1].id};"
                    " if they are one thing, spell them alike"
                )
                yield about(claim, "similar-term", message)
            for form in forms:
                first.setdefault(_counterpart(form), (term, claim))


def _forms(term: str) -> list[str]:
    """Keys that similar terms share: their words in the singular, or their letters but one."""
    words = [_singular(word) for word in re.findall(r"[^\W_]+|[+#]", term.casefold())]
    forms, key = [f"={' '.join(sorted(words))}", f"={''.join(words)}"], "".join(words)
    if len(key) >= _SHORTEST_MISSPELT and not re.search(r"\d", key):
        inner = range(1, min(len(key), 64) - 1)
        forms += [f"+{key}", *(f"-{key[:n]}{key[n + 1 :]}" for n in inner)]
        forms += (f"={min(key, key[:n] + key[n + 1] + key[n] + key[n + 2 :])}" for n in inner)
    return forms if words else []


def _counterpart(form: str) -> str:
    """A term with a letter removed (-) matches only a whole term (+), and the reverse."""
    return {"+": "-", "-": "+", "=": "="}[form[0]] + form[1:]


def _singular(word: str) -> str:
    if len(word) <= 3 or word == "https":
        return word
    return re.sub(
        r"(?<=[^s])s$", "", re.sub(r"(?<=ss)es$|(?<=x)es$", "", re.sub("ies$", "y", word))
    )


def _missing_predecessors(catalog: Catalog) -> Iterator[Finding]:
    known = {claim.id for claim in catalog.claims}
    known.update(os.path.basename(finding.path)[:-3] for finding in catalog.broken)
    for claim in catalog.claims:
        for name in claim.supersedes:
            if name not in known:
                message = (
                    f"{claim.id} supersedes `{name}`{did_you_mean(name, known - {claim.id})}, which"
                    " does not exist; restore that file, or take the id out of `supersedes`"
                )
                yield about(claim, "broken-chain", message)


def _retired_by_each_other(claims: Sequence[Claim]) -> Iterator[Finding]:
    """Two branches each kept the claim that the other retired, so the merge left neither."""
    named = {(c.scope, name) for c in claims if c.status != SUPERSEDED for name in c.supersedes}
    retired = {(c.scope, c.id): c for c in claims if c.status == SUPERSEDED}
    for claim in retired.values():
        for name in claim.supersedes:
            other = retired.get((claim.scope, name))
            followed = named & {(claim.scope, claim.id), (claim.scope, name)}
            if other and claim.id < name and claim.id in other.supersedes and not followed:
                message = (
                    f"{claim.id} and {name} supersede each other, so neither holds;"
                    " say the right one again, with `recall remember`"
                )
                yield about(claim, "broken-chain", message)
