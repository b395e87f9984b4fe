"""Recognising text that looks like a credential. Nothing here ever returns the value."""

import re
from collections.abc import Iterator

from recall.finding import Finding

MASK = "[redacted]"

_START = r"(?<![A-Za-z0-9_-])"
_NAME = (
    r"(?:pass(?:word|wd|phrase)|secret(?:[ _-]?(?:access[ _-]?)?key)?|token"
    r"|(?:api|access|private|auth)[ _-]?key)"
)

# Each pattern comes with words that any match holds, so that most are never compiled.
_SHAPES: tuple[tuple[str, tuple[str, ...], str], ...] = (
    ("a private key", ("private key",), r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----"
     r"(?:[\sA-Za-z0-9+/=]+-----END [A-Z ]*-----)?"),
    ("an AWS access key", ("akia", "asia"), _START + r"A[KS]IA[0-9A-Z]{16}\b"),
    ("a GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
     _START + r"(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})"),
    ("a GitLab token", ("glpat-",), _START + r"glpat-[\w-]{20,}"),
    ("an API key", ("sk-",), _START + r"sk-(?:ant-[\w-]{16,}|(?=[\w-]{0,200}\d)"
     r"(?:[A-Za-z0-9]{20,}|(?:proj|svcacct|admin|or-v1)-[\w-]{20,}))"),
    ("a Stripe key", ("k_live_", "k_test_", "whsec_"),
     _START + r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    ("a Google API key", ("aiza",), _START + r"AIza[\w-]{30,}"),
    ("a Slack token", ("xox", "hooks.slack.com"), _START + r"xox[abeprs]-[A-Za-z0-9-]{10,}"
     r"|hooks\.slack\.com/services/T\w+/B\w+/\w{20,}"),
    ("a registry token", ("npm_", "pypi-", "hf_", "dckr_pat_"), _START
     + r"(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{30,}|dckr_pat_[\w-]{20,})"),
    ("a SendGrid key", ("sg.",), _START + r"SG\.[\w-]{20,}\.[\w-]{30,}"),
    ("a JSON web token", ("eyj",), _START + r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
    ("a password in a URL", ("://",),
     r"://([^\s/:@]{0,200}):(?!\1@(?:localhost|127\.0\.0\.1)[:/])(?P<url>[^\s/@]{1,200})@"),
    ("a basic login", ("basic",),
     r"(?i:authorization)\W{1,4}(?i:basic)\s+(?P<login>[A-Za-z0-9+/]{8,}=*)"),
    ("a password", ("mysql", "mariadb"),
     r"""\b(?:mysql|mariadb)[\w-]* [^\n]{0,200}?(?<!\S)-p["']?(?P<value>[^\s"'`]{6,})"""),
    ("a password", ("pass",),
     r"""(?i)pass(?:word|wd|phrase)["'`]?\s{0,3}[:=]\s{0,3}["'`]?(?P<word>[^\s"'`]{6,})"""),
    ("a password", ("password",), r"""(?i:password is) ["'`]?(?P<value>[A-Za-z]{4,}\d+)\b"""),
    ("a password or key", ("pass", "secret", "token", "key"),
     rf"""(?i){_NAME} ["'`]?(?P<value>[A-Za-z0-9]{{24,}})(?![\w-])"""),
    ("a bearer token", ("bearer",), r"(?i)\bbearer\s+(?P<value>[\w.+/~=-]{20,})"),
    ("a password or key", ("pass", "secret", "token", "key"),
     rf"""(?i){_NAME}["'`]?\s{{0,3}}(?:[:=]|\bis\b)\s{{0,3}}["'`]?(?P<value>[^\s"'`]{{8,}})"""),
)  # fmt: skip

_PLACEHOLDER = (
    r"(?i)^[$<{%\[*(]|x{6}|\*{3}|\.{3}|…|your[_-]|changeme|placeholder|redacted"
    r"|^(?:pass(?:word|wd)?|pwd?|secret|token|postgres|root|admin|test|guest|user|dev|example)$"
)
_REFERENCE = r"^(?:[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|[~.]?/|\w+://)|^[\w.]+[(\[]|^[a-z_]+\.[a-z_]+"
_JARGON = (
    r"(?i)(?:1password|argon2(?:id|i|d)?|base(?:32|58|64)|pbkdf2|(?:sha|aes|[ehr]s)-?(?:128|256|512)"
    r"|ed25519|oauth2|utf-?8|uuid\d|latin1)(?:-?(?:url|hashed|encoded|encrypted|signed|based))*$"
)
# A key that was cut short, quoted or encrypted has no end that `_SHAPES` would match.
_KEY_BODY = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?s:.){0,20000}?-----END [A-Z ]*-----|(?:(?:[\s>]|\\n)+[A-Za-z0-9+/=]{16,})*)"
)


def spans(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each credential in `text`."""
    lower = text.lower()
    for kind, hints, pattern in _SHAPES:
        if not any(hint in lower for hint in hints):
            continue
        for match in re.finditer(pattern, text):
            group = match.lastgroup or 0
            value = match[group].rstrip(".,;)")
            if group and re.search(_PLACEHOLDER, value):
                continue
            if group == "value" and not _looks_random(value):
                continue
            if group == "word" and not _looks_chosen(value):
                continue
            yield *match.span(group), kind


def _looks_random(value: str) -> bool:
    """Whether a value after `password =` is a secret, not a word, a variable or a path."""
    if re.search(_REFERENCE, value) or re.match(_JARGON, value):
        return False
    words = re.split(r"[-_]", value)
    if len(words) > 1 and all(re.fullmatch(r"[A-Za-z]*\d{0,4}", word) for word in words):
        return False
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def _looks_chosen(value: str) -> bool:
    """Whether a value after `password =` is one that a person made up: `Summer-2024`."""
    if re.search(_REFERENCE, value) or re.match(_JARGON, value):
        return False
    return bool(re.fullmatch(r"[a-z]{20,}|[A-Za-z]{3,}[-_]?\d+[!?]*", value))


def masked(text: str) -> str:
    """`text` with MASK in place of each credential."""
    if "PRIVATE KEY" in text:
        text = re.sub(_KEY_BODY, MASK, text)
    # Masking one credential can uncover the start of the next.
    while found := sorted(spans(text)):
        pieces, done = [], 0
        for start, end, _ in found:
            if start >= done:
                pieces += [text[done:start], MASK]
            done = max(done, end)
        text = "".join(pieces) + text[done:]
    return text


def kind_in(text: str) -> str | None:
    """What the first credential in `text` looks like, such as "a GitHub token"."""
    return next((kind for _, _, kind in spans(text)), None)


def findings(path: str, text: str, first_line: int = 1) -> list[Finding]:
    """One error for each line that holds a credential."""
    lines: dict[int, str] = {}
    for start, _, kind in spans(text):
        lines.setdefault(first_line + text.count("\n", 0, start), kind)
    fix = "take it out, name the variable that holds it instead, and rotate it"
    return [
        Finding(path, line, "credential", f"holds what looks like {kind}; {fix}", error=True)
        for line, kind in sorted(lines.items())
    ]
