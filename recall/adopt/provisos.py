"""Text that narrows the rules around it: a scope that stands above them, an exception below."""

import re

from recall.english import labels
from recall.instructions.outline import PARAGRAPH, QUOTE, TextBlock, walk

_THESE = (
    r"(?:the following|these|this (?:section|file|part)|everything (?:below|here)"
    r"|(?:\w+ ){1,2}below)\b[^.]*?"
)
_SCOPE = re.compile(
    rf"(?:note: )?(?:{_THESE})?(?:\bonly appl(?:y|ies)\b|\bappl(?:y|ies) (?:only|when|if)\b"
    rf"|\bappl(?:y|ies) to [^.]* only\b)|{_THESE}\b(?:is|are) (?:only for|for [^.]* only)\b"
    rf"|{_THESE}\b(?:no longer appl|(?:is|are) (?:obsolete|outdated|out of date))"
)
_SUMMARY = re.compile(r"(?i)<summary\b[^>]*>(.*?)</summary>")
_EXCEPTION = re.compile(
    r"(?:except\b|unless\b|(?:the )?(?:only |one |sole )?exceptions?(?::| is| are| to)|but\b"
    r"|however\b|otherwise\b|(?:this|that|it) (?:does not|doesn't|only) appl)"
)


def scope(block: TextBlock) -> str:
    """The text of `block` if it limits where its section applies, and otherwise ""."""
    if block.kind not in (PARAGRAPH, QUOTE):
        return ""
    text = " ".join(inner.text for inner in walk([block]) if inner.kind == PARAGRAPH)
    narrows = _SCOPE.match(labels.lowered(text)) and not labels.leads_in(text)
    return text.rstrip(".") if narrows else ""


def summary(block: TextBlock) -> str:
    """The title of the folded section that `block` opens."""
    found = _SUMMARY.search(block.text) if block.kind == "html_block" else None
    return re.sub(r"<[^>]*>", "", found[1]).strip() if found else ""


def is_exception(text: str) -> bool:
    """Whether `text` is an exception to the text just before it."""
    return bool(_EXCEPTION.match(labels.lowered(text)))
