"""What someone asks us to remember, checked and made into a claim."""

import re
import textwrap
from collections.abc import Collection, Sequence
from typing import NamedTuple

from recall import credentials, limits, patterns
from recall.english import wording
from recall.errors import Refused, UsageError, did_you_mean
from recall.vault import claimfile, conflicts, naming
from recall.vault.claim import (
    GUARD_LEVELS,
    GUARD_LISTS,
    ID_PREFIXES,
    MODALITIES,
    OCCASIONS,
    PRIORITIES,
    VERBATIM,
    Claim,
)

NO_MODALITY = "none"

_OF_AN_EXCERPT = (
    "statement", "form", "evidence", "origin", "follows", "home", "headings", "outer_headings",
    "position", "bullet",
)  # fmt: skip

# Controls, marks that reorder a line, and the stand-ins for bytes that are not UTF-8.
_UNREADABLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


class Draft(NamedTuple):
    """An empty field is one that the author left to us. `modality` may also be NO_MODALITY."""

    statement: str
    why: str = ""
    title: str = ""
    type: str = ""
    modality: str = ""
    priority: str = ""
    subject: str = ""
    relation: str = ""
    supersedes: tuple[str, ...] = ()
    distinct_from: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    deny_commands: tuple[str, ...] = ()
    deny_paths: tuple[str, ...] = ()
    deny_text: tuple[str, ...] = ()
    allow_commands: tuple[str, ...] = ()
    guard_level: str = ""
    require_commands: tuple[str, ...] = ()
    require_before: str = ""
    require_paths: tuple[str, ...] = ()

    @property
    def stated(self) -> list[str]:
        return [name for name, value in self._asdict().items() if value]


def checked(draft: Draft) -> Draft:
    """The draft with each text on one line, but for a statement that has steps or code.

    Raises if it cannot become a claim.
    """
    for name, value in draft._asdict().items():
        for text in (value,) if isinstance(value, str) else value:
            check_text(name, text)
            if not isinstance(value, str) and (not text.strip() or len(text.splitlines()) > 1):
                raise UsageError(f"each of {name} must be one line of text")
    texts = {k: " ".join(v.split()) for k, v in draft._asdict().items() if isinstance(v, str)}
    texts["statement"] = tidy_statement(draft.statement)
    draft = draft._replace(**texts)  # type: ignore[arg-type]
    if not draft.statement:
        raise UsageError('nothing to remember; give the text, as in `recall remember "Use pnpm"`')
    if len(draft.title) > claimfile.MAX_TITLE:
        raise Refused(f"the title is over {claimfile.MAX_TITLE} characters; shorten it")
    _check_choice("type", draft.type, ID_PREFIXES)
    _check_choice("modality", draft.modality, (*MODALITIES, NO_MODALITY))
    _check_choice("priority", draft.priority, PRIORITIES)
    _check_choice("level", draft.guard_level, GUARD_LEVELS)
    _check_choice("moment", draft.require_before, OCCASIONS)
    guards = [guard for name in (*GUARD_LISTS, "allow_commands") for guard in getattr(draft, name)]
    if guards and not _modality(draft):
        raise UsageError("a fact binds no one, so it takes no guard; record a rule instead")
    if any(len(guard) > limits.GUARD_CHARACTERS for guard in guards):
        raise Refused(
            f"a guard is over {limits.GUARD_CHARACTERS:,} characters; give several short ones"
        )
    for pattern in draft.deny_text:
        try:
            patterns.check(pattern)
        except patterns.BadPattern as error:
            raise Refused(f"`{pattern}` {error}") from None
    return draft


def tidy_statement(text: str) -> str:
    """`text` on one line, or with its own lines and spaces where those carry meaning."""
    laid_out = textwrap.dedent("\n".join(text.splitlines())).strip()
    return laid_out if claimfile.needs_layout(laid_out) else " ".join(text.split())


def form_of(statement: str) -> str:
    """The `form` that a claim needs, to keep this statement as it is."""
    return "" if statement == " ".join(statement.split()) else VERBATIM


def check_text(name: str, text: str) -> None:
    """Refuse text that must never be stored. The message never quotes it."""
    if len(text) > limits.STATEMENT_CHARACTERS:
        most = limits.STATEMENT_CHARACTERS
        raise Refused(f"the {name} is over {most:,} characters; record one claim at a time")
    if found := _UNREADABLE.search(text):
        raise Refused(
            f"the {name} holds a control character or a byte that is not UTF-8"
            f" at position {found.start() + 1}; remove it"
        )
    if kind := credentials.kind_in(text):
        raise Refused(
            f"the {name} holds what looks like {kind}, so nothing was saved;"
            " name the variable or store that holds it instead"
        )


def to_claim(draft: Draft, source: str, now: str, vocabulary: Sequence[Claim]) -> Claim:
    """An unsaved claim, with defaults for the fields that the draft leaves empty."""
    modality = _modality(draft)
    kind = draft.type or ("preference" if modality else "fact")
    named = naming.suggest(draft.title or " ".join(draft.statement.split()), vocabulary)
    chosen = {
        "id": f"{ID_PREFIXES[kind]}-{named.slug}",
        "title": draft.title or claimfile.short_title(draft.statement),
        "type": kind,
        "form": form_of(draft.statement),
        "modality": modality,
        "priority": draft.priority or "normal",
        "subject": draft.subject or named.subject,
        "relation": draft.relation or named.relation,
        "derived": not (draft.subject and draft.relation),
    }
    claim = Claim(**{**draft._asdict(), **chosen}, source=source, created=now, modified=now)
    for old in vocabulary:
        # Saying an imported rule again, as to add a guard, must not take it out of its file.
        if old.is_excerpt and not old.line_gone and conflicts.same_saying(claim, old):
            return claim._replace(**{name: getattr(old, name) for name in _OF_AN_EXCERPT})
    return claim


def _modality(draft: Draft) -> str:
    if draft.modality == NO_MODALITY or (draft.type == "fact" and not draft.modality):
        return ""
    return draft.modality or wording.modality(" ".join(draft.statement.split()))


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value and value not in choices:
        hint = did_you_mean(value, choices)
        raise UsageError(f"`{value}`{hint} is not a {name}; use one of {', '.join(choices)}")
