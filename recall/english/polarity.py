"""Whether the headings and lead-ins above a rule turn it round: "Use var" under "Don't"."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from recall.english import directives
from recall.english import labels as context

# A prohibition that says more than `context.forbids`, and that its items complete.
_OPEN_PROHIBITION = re.compile(
    r"(?!if |when |unless |why |.*\b(?:mistakes|pitfalls|gotchas)\b).*?"
    r"(?:\b(?:what|\w+s) (?:not to do|to avoid)(?:$| (?:in|when|for|with|on|while) )"
    r"|\b(?:never|do not|don't) do (?:any of|these|this|the following)\b"
    r"|\b(?:not allowed|not permitted|forbidden|prohibited) (?:to|from)$"
    r"|\b(?:should|must|may|can|will)(?: never| not|n't|not)(?: do)?$"
    r"|^(?:forbidden|prohibited|banned|disallowed) (?:actions|operations|patterns|practices)"
    r"|^(?!.*\bdo'?s\b).*\bdon'ts\b)"
)
# Lists under these hold the mistake as often as its remedy.
_DOUBTFUL = re.compile(
    r"\b(?:mistakes?|anti-?patterns?|bad (?:practices?|habits?|patterns?)|red flags)\b"
    r"|\b(?:pitfalls|gotchas) to avoid\b|^(?:forbidden|prohibited|banned|disallowed) \w+$"
    r"|^(?:bad|wrong|incorrect|deprecated|discouraged)$"
)
_PERMITS = re.compile(r"(?:except|allowed|ok(?:ay)?\b|fine|good|instead|alternatives?|do(?:'?s)?$)")
_CROSSED = re.compile(r"[\s*_]*[❌🚫⛔✗✘❎]")
# Under "Don't", this is the remedy as often as the fault.
_ALTERNATIVE = re.compile(
    r"(?i)\W*(?:always|prefer|instead)\b|(?:(?![.!;] ).)*?(?:[,(] ?not |\b(?:must|should)\b"
    r"|\binstead of\b|\brather than\b)"
)
_URGES = re.compile(r"(?i)\b(?:always|must|should|instead|make sure|remember to)\b")
_SOFT = re.compile(r"(?i)avoid|pattern|should(?: not|n't)")


class Turn(NamedTuple):
    """`word` goes before the text. Both fields are empty where the text means what it says."""

    word: str = ""
    modality: str = ""


def of(text: str, labels: Sequence[str]) -> Turn | None:
    """How `text` is to be read under `labels`, outermost first. None if it could go either way."""
    if directives.modality(text).endswith("_not"):
        return Turn()
    if context.forbids(own := text.partition(":")[0]):  # As in "DON'T: Use var".
        return Turn("", "should_not" if _SOFT.search(own) else "must_not")
    if _CROSSED.match(text):
        return None if _URGES.search(text) else Turn("Avoid", "should_not")
    for place, label in reversed(list(enumerate(labels))):
        name = context.lowered(label)
        if context.forbids(label) or _OPEN_PROHIBITION.match(name):
            below = map(context.lowered, labels[place + 1 :])
            if _ALTERNATIVE.match(text) or any(map(_PERMITS.match, below)):
                return None
            turn = Turn("Avoid", "should_not") if _SOFT.search(name) else Turn("Never", "must_not")
            return turn if context.forbids(label) else turn._replace(word="")
        if _DOUBTFUL.search(name) or _CROSSED.match(label):
            return Turn() if _URGES.search(text) else None
    return Turn()
