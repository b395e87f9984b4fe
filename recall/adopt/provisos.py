"""Text that narrows the rules around it: a scope that stands above them, an exception below."""

import re

from recall.english import labels

_THESE = (
    r"(?:the following|these|this (?:section|file|part)|everything (?:below|here)"
    r"|(?:\w+ ){1,2}below)\b[^.]*?"
)
_SCOPE = re.compile(
    rf"(?:note: )?(?:{_THESE})?(?:\bonly appl(?:y|ies)\b|\bappl(?:y|ies) (?:only|when|if)\b"
    rf"|\bappl(?:y|ies) to [^.]* only\b)|{_THESE}\b(?:is|are) (?:only for|for [^.]* only)\b"
    rf"|{_THESE}\b(?:no longer appl|(?:is|are) (?:obsolete|outdated|out of date))"
)
_EXCEPTION = re.compile(
    r"(?:except\b|unless\b|(?:the )?(?:only |one |sole )?exceptions?(?::| is| are| to)|but\b"
    r"|however\b|otherwise\b|(?:this|that|it) (?:does not|doesn't|only) appl)"
)


def is_scope(text: str) -> bool:
    """Whether `text` limits where its section applies."""
    return bool(_SCOPE.match(labels.lowered(text)))


def is_exception(text: str) -> bool:
    """Whether `text` is an exception to the text just before it."""
    return bool(_EXCEPTION.match(labels.lowered(text)))
