"""What a heading or lead-in says about the rules below it, and which text needs its context."""

import re
from collections.abc import Sequence

from recall.english.negation import FORBIDDEN

_GENERIC_WORDS = frozenset(
    """a about additional agent agents agents.md ai all and assistant basic best claude claude.md
    code codex coding commands common considerations constraints convention conventions copilot core
    critical cursor dev development do do's dos don'ts essential first follow following for gemini
    gemini.md general global golden ground guidance guide guideline guidelines hard here
    implementation important instruction instructions key main mandatory md memory misc
    miscellaneous my note notes of other our overview personal please policies policy practices
    preferences principles project quality read reminders repo repository required requirements
    rule rules section sections specific standards start style team the these things this tips to
    user version workflow""".split()
)
_LINKS = ("in particular", "in general", "in short", "in addition", "specifically", "additionally")
# Generic in "Claude Code guidelines". Alone, they say whom or what a rule is for.
_AUDIENCE = re.compile(
    r"(?:for )?(?:claude(?: code)?|codex|copilot|cursor|gemini|dev|development)(?:$|[ -]specific)"
)
_NEGATIVE = re.compile(
    r"(?:(?:what|things) )?(?:not to do|to avoid|avoid|never(?: do)?|do nots?|don'?ts?|not allowed"
    rf"|{FORBIDDEN}|(?:you )?(?:must|should) (?:not|never)(?: do)?|off[ -]limits)"
    r"(?: (?:do )?(?:this|these|the following|any of (?:these|the following)))?"
)
_RULE_WORDS = re.compile(
    r"\b(?:rules?|conventions?|guidelines?|style|standards?|constraints?|principles?|practices?"
    r"|preferences?|requirements?|do'?s|always|must)\b|ルール|規約|规则|规范"
)
_NOT_RULES = re.compile(
    r"^(?:(?:good|bad|usage|code) )?examples?\b|^(?:features|roadmap|changelog|history|todos?"
    r"|backlog|table of contents|contents|recent changes)\b"
    r"|^(?:old|former|previous|retired|deprecated) (?:rules|guidelines|conventions|instructions)\b"
    r"|^(?:obsolete|outdated|archived?)$|\((?:obsolete|outdated|archived|deprecated)\)"
    r"|\bno longer appl|\b(?:is|are) (?:obsolete|outdated|out of date)\b"
)
_COUNTED_RULES = re.compile(r"\b(?:rules?|guidelines?|principles?|conventions?|constraints?)\b")
_REFERS_BACK = re.compile(
    r"(?:this(?! (?:repo|project|codebase|package|app|library|monorepo))|that|these|those|it"
    r"|they|otherwise|instead|however|but|and|then|also|finally|because|such|exceptions?|the same"
    r"|in (?:that|this) case|for example|e\.g|why|reason|rationale)\b|この|その|これ|それ"
)
_POINTS = re.compile(
    r"\b(?:above|below)\b(?! (?:\d|the |a |`))|\bthis (?:file|document|section|list|table)\b"
    r"|\b(?:the following|as follows)\b(?![^.]*: )|上記|下記|以下の"
)


def label(text: str) -> str:
    """A heading or lead-in without emphasis, numbering, ornaments or a closing colon."""
    text = re.sub(r"^[^\w`\"'(.]*(?:\d+[.)] )?", "", text.replace("**", ""))
    return text.rstrip(" :：*_")


def topic(text: str) -> str:
    """The label of `text`, or "" if it is generic, like "Important notes"."""
    words = re.findall(r"[^\W\d_][\w.']*", lowered(text).replace("-", " "))
    empty = all(word.rstrip(".") in _GENERIC_WORDS for word in words) or lowered(text) in _LINKS
    return "" if empty and not _AUDIENCE.match(lowered(text)) else label(text)


def forbids(text: str) -> bool:
    """Whether everything listed under this heading or lead-in is forbidden."""
    return bool(_NEGATIVE.fullmatch(lowered(text)))


def announces_rules(labels: Sequence[str]) -> bool:
    return any(_RULE_WORDS.search(lowered(text)) or forbids(text) for text in labels)


def announces_non_rules(labels: Sequence[str]) -> bool:
    """Whether what follows only looks like instructions: examples, features, things to do."""
    return any(_NOT_RULES.search(lowered(text)) for text in labels)


def numbers_mean_order(nearest: str) -> bool:
    """Whether a numbered list under this label is a procedure, not a list of separate rules."""
    return bool(topic(nearest) or "workflow" in lowered(nearest)) and not _COUNTED_RULES.search(
        lowered(nearest)
    )


def refers_back(text: str) -> bool:
    """Whether `text` opens by referring to what came before it."""
    return bool(_REFERS_BACK.match(lowered(text)))


def points_elsewhere(text: str) -> bool:
    return bool(_POINTS.search(lowered(re.sub(r"`[^`]*`", "`", text))))


def leads_in(text: str) -> bool:
    """Whether `text` only introduces what follows: it ends in a colon, or is a bold label."""
    return ends_in_colon(text) or bool(re.fullmatch(r"\*\*[^*.!]{1,40}\*\*", text))


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def lowered(text: str) -> str:
    return label(text).lower().replace("’", "'")
