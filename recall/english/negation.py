"""Words that negate or forbid. Give these functions text that `wording.plain` has lowered."""

import re

WORDS = frozenset(
    "never not no avoid cannot can't don't doesn't isn't aren't mustn't shouldn't".split()
)
DO_NOT = "do not|don't"
FORBIDDEN = "forbidden|prohibited|banned|disallowed"
NOT_ALLOWED = "not allowed|not permitted"
CROSS = "[❌🚫⛔✗✘❎]"
IN_OTHER_SCRIPTS = "禁止|しない|ないで|ないこと|てはいけ|不要|不得|请勿|마세요|금지|никогда|нельзя"

_NEGATION = re.compile(rf"\b(?:{'|'.join(sorted(WORDS))})\b|n't\b")
_REJECTION = re.compile(rf"\b(?:{FORBIDDEN}|bad|wrong)\b|{CROSS}")
_MUST_NOT = re.compile(
    r"(?<![^\s*])(?<!the )(?:never|must not|mustn't)(?![^\s*])"
    rf"|^\**(?:please )?(?:{DO_NOT}|no)[\s*]"
)
_SHOULD_NOT = re.compile(
    r"(?<![^\s*])(?:should not|shouldn't|should never)(?![^\s*])|^\**avoid[\s*]"
)


def negates(text: str) -> bool:
    """Whether `text` has a plain negation, such as "not", "never" or "isn't"."""
    return bool(_NEGATION.search(text))


def rejects(text: str) -> bool:
    """Whether `text` negates something, or marks it as forbidden or wrong."""
    return negates(text) or bool(_REJECTION.search(text))


def prohibition(clause: str) -> str:
    """The modality of a main clause that forbids, "must_not" or "should_not"; otherwise ""."""
    if _SHOULD_NOT.search(clause):
        return "should_not"
    return "must_not" if _MUST_NOT.search(clause) else ""
