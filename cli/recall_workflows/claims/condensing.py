"""Which rules a compile shortens, compared with the blocks as they were."""

import re

from recall import files
from recall.vault.claim import Claim
from recall_compiler.core import render
from recall_compiler.plan import Plan


def newly_condensed(plan: Plan) -> list[Claim]:
    """The rules that had a longer form in a block before `plan`."""
    short = [entry for entry in plan.entries if entry.level != render.LEVELS[0]]
    gone: set[str] = set()
    for target in plan.changes if short else ():
        old, new = (files.decode(data, lenient=True) for data in (target.old, target.new))
        gone |= set(old.splitlines()) - set(new.splitlines())
    words = set(re.findall(r"\w+", " ".join(gone).lower()))
    found = {}
    for claim, _, line, *_ in short if gone else ():
        # Rendering thousands of rules again would be slow, so most are ruled out by a word.
        if _may_be_among(claim.statement, words) or _may_be_among(claim.title, words):
            longer = (form for form in render.forms(claim) if len(form) > len(line))
            if any(gone.intersection(form.splitlines()) for form in longer):
                found[claim.path] = claim
    return list(found.values())


def _may_be_among(text: str, words: set[str]) -> bool:
    start = text[:40].lower().partition(".")[0].split()[1:-1]
    return words.issuperset(word for word in start if word.isalnum())
