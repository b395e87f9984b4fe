"""From a rule's words to a guard. A wrong guard costs more than a missing one."""

import os
import re
from collections.abc import Iterable, Sequence

from recall import limits
from recall.english import labels, negation, polarity, wording
from recall.guard import bans, commands, duties, faults, spans
from recall.guard.marked import CODE, Marked
from recall.guard.options import PACKAGE_MANAGERS
from recall.guard.suggestion import Suggestion as Suggestion
from recall.vault.claim import Claim

_CONDITION = re.compile(r"\b(?:if|when|whenever|while|during|unless|except)\b")
_PLACE = re.compile(r"\b(?:in|inside|within|for) (?!this|the (?:repo|project)|(?:ai |all )?agents)")
_ABOUT_TESTS = re.compile(r"\btest(?:s|ing)?\b")
_ADVISED = re.compile(
    rf"(?<!not )(?<!never )(?<!n't )\b(?:use|run|prefer|via|through|with) (?:the )?({CODE})"
    rf"|({CODE}) (?:instead|should|is (?:fine|ok))"
)
_RUNNERS = {"bundle": "exec"} | dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "hatch"), "run")
_ONLY_READ = {
    "git stash": ("git stash list", "git stash show"),
    "git worktree": ("git worktree list",),
    "git tag": ("git tag --list",),
}
_FRAMES = {"must_not": ("Never:",), "should_not": ("Avoid:",)}
_SAME_TOOL = {"python": "python3"}


def suggest(statement: str, headings: Sequence[str] = ()) -> Suggestion | None:
    """The guard that `statement` asks for, under its headings and lead-ins, outermost first."""
    above = [" ".join(heading.split()).lstrip("# ") for heading in headings]
    if len(statement) > limits.STATEMENT_CHARACTERS or labels.announces_non_rules(above):
        return None
    statement = re.sub(r"^\s*(?:[-*+]|\d+[.)]) ", "", statement)
    reversal = polarity.reversal(" ".join(statement.split()), above)
    if reversal is None:
        return None
    word = "Avoid" if reversal.modality == "should_not" else "Never" if reversal.modality else ""
    is_own = labels.forbids(statement.partition(":")[0])
    rule = Marked(f"{word} {statement}" if word and not is_own else statement)
    frames = [Marked(text) for text in above]
    nearest = frames[-1].text if frames else ""
    found = [] if _CONDITION.search(nearest) else list(bans.found_in(rule))
    if _PLACE.search(nearest):
        found = [one for one in found if not one.deny_text]
    elif _ABOUT_TESTS.search(nearest):
        found = [_in_tests(one) for one in found]
    whole = _joined([*found, *(() if word else duties.found_in(rule, frames))])
    whole = _sparing_the_advice(whole, rule)
    claim = Claim("", statement, **whole.stated)
    return whole if claim.guarded and not faults.findings(claim, None) else None


def for_claim(claim: Claim) -> Suggestion | None:
    """The guard for a rule. Its modality is the frame of words that do not forbid by themselves."""
    is_bare = not negation.negates(wording.plain(claim.statement))
    frame = _FRAMES.get(claim.modality, ()) if is_bare else ()
    found = suggest(claim.statement, (*claim.headings, *frame)) if claim.modality else None
    return within(found, claim.paths)


def within(found: Suggestion | None, paths: tuple[str, ...]) -> Suggestion | None:
    """`found` for a rule that has `paths` already. Two scopes can be crossed only by exclusion."""
    if not (found and found.paths and paths) or found.paths == paths:
        return found
    narrows = all(glob.startswith("!") for glob in found.paths)
    return found._replace(paths=_once(paths, found.paths)) if narrows else None


def _in_tests(found: Suggestion) -> Suggestion:
    return found._replace(paths=bans.TESTS) if found.deny_text and not found.paths else found


def _joined(found: Sequence[Suggestion]) -> Suggestion:
    """A claim has one level and one scope, so only the guards that share the first's are kept."""
    fields = found[0]._asdict() if found else {}
    for other in found[1:]:
        if (other.guard_level, other.paths) == (found[0].guard_level, found[0].paths):
            for name, value in other.stated.items():
                fields[name] = value if isinstance(value, str) else _once(fields[name], value)
    return Suggestion(**fields)


def _sparing_the_advice(found: Suggestion, rule: Marked) -> Suggestion:
    """A guard must let through what its own rule says to do instead."""
    advised = [span for one in _ADVISED.finditer(rule.text) for span in rule.spans(one[0])]
    denied = _once(found.deny_commands, filter(None, map(_SAME_TOOL.get, found.deny_commands)))
    denied = tuple(one for one in denied if one in found.deny_commands or one not in advised)
    allowed = [reading for one in denied for reading in _ONLY_READ.get(one, ())]
    for span in (span for span in (*advised, *rule.fenced) if span not in denied):
        words = span.split()
        stops = any(commands.forbidden(one, commands.run_by(span, os.sep)) for one in denied)
        if words[0] in _RUNNERS and any(one.split()[0] not in PACKAGE_MANAGERS for one in denied):
            allowed.append(f"{words[0]} {_RUNNERS[words[0]]}")
        elif stops and span in advised:
            allowed.append(re.sub(r"<[^<>]*>|\[[^\]]*\]|(?<!\S)\.\.\.", "*", span))
    texts = [
        pattern
        for pattern in found.deny_text
        if not any(re.search(pattern, span) for span in advised if _is_other(span, pattern))
    ]
    return found._replace(
        deny_commands=denied, allow_commands=_once(allowed), deny_text=_once(texts)
    )


def _is_other(span: str, pattern: str) -> bool:
    return pattern != spans.text(span)


def _once(*lists: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(value for values in lists for value in values))
