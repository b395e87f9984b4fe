"""Malformed globs. A rule or a guard that has one never applies, and nothing else says so."""

import os
import re
from collections.abc import Iterator

from recall.finding import Finding
from recall.instructions import rule_files
from recall.lint.claim_errors import about
from recall.vault.claim import Claim

CODE = "bad-glob"

_LONGEST = 1000
_FAULTS = {
    r"^!?$": "it is empty",
    r"[{}]": "a brace has no partner",
    r"(?<!\\)\[[^\]]*$": "a `[` is never closed",
    r"\[[!^]?\](?![^/]*\])": "its `[]` is empty",
    r"\\[\w*]": "it has a backslash, and folders are joined by `/`",
    r"[\"`]": "it has a stray quote",
    r"(?:^!?|/)\.\.(?:/|$)": "`..` leads out of its folder",
    r"[@?+*!]\([^()]*\|": "`(a|b)` is not read; write `{a,b}`",
    r",\s*\S*[*/]": "it is several globs in one; list each by itself",
}


def fault(glob: str) -> str:
    """What is wrong with `glob`, or nothing."""
    if len(glob) > _LONGEST:
        return f"it is longer than {_LONGEST} characters"
    rest, replaced = glob.strip(), 1
    while replaced:
        rest, replaced = re.subn(r"\{([^{}]*)\}", lambda m: m[1].replace(",", "_") or "_", rest)
    if any(low > high for low, high in re.findall(r"\[[!^]?(\w)-(\w)\]", rest)):
        return "a range in `[]` runs backwards"
    return next((cause for pattern, cause in _FAULTS.items() if re.search(pattern, rest)), "")


def of_claim(claim: Claim) -> Iterator[Finding]:
    for field, patterns in ("paths", claim.paths), ("deny_paths", claim.deny_paths):
        for glob in patterns:
            if cause := fault(glob):
                yield about(claim, CODE, f"{claim.id}: {_message(glob, cause)} in `{field}`")


def of_file(top: str, name: str, text: str) -> Iterator[Finding]:
    for glob in rule_files.scope_of(name, text).globs:
        if cause := fault(glob):
            line = text[: max(0, text.find(glob))].count("\n") + 1
            yield Finding(os.path.join(top, name), line, CODE, _message(glob, cause))


def _message(glob: str, cause: str) -> str:
    return f"the glob `{glob[:_LONGEST]}` is malformed: {cause}; correct it"
