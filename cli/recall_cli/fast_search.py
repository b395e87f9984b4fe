"""`recall search` without click, which takes longer to load than a search takes to run."""

from __future__ import annotations

import sys

from recall import search as library
from recall.errors import FOUND_SOMETHING, UsageError
from recall.git import repo as repos
from recall.index.snippet import CLOSE, OPEN
from recall.vault.claim import ACTIVE
from recall_cli import output, progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

MOST_HITS = 100

SWITCHES = {
    "--json": "as_json",
    "--raw": "raw",
    "--no-refresh": "no_refresh",
    "--all-terms": "all_terms",
    "--sections": "sections",
    "--history": "history",
    "--global": "personal",
}
VALUES = ("--limit", "--kind", "--subject", "--relation", "--scope")
_NARROWING = {"--all-terms": "all_terms", "--kind": "kinds"} | {v: v[2:] for v in VALUES[2:]}


def options(args: list[str]) -> dict[str, Any] | None:
    """The arguments of `run` for an ordinary call. None leaves help and mistakes to click."""
    found: dict[str, Any] = {"terms": [], "kinds": []}
    pending = iter(args)
    for arg in pending:
        name, equals, given = arg.partition("=")
        if arg == "--":
            found["terms"] += pending
        elif arg in SWITCHES:
            found[SWITCHES[arg]] = True
        elif name in VALUES:
            value = given if equals else next(pending, None)
            if value is None or (name == "--limit" and not (value.isdecimal() and len(value) < 9)):
                return None
            if name == "--kind":
                found["kinds"].append(value)
            else:
                found[name[2:]] = int(value) if name == "--limit" else value
        elif arg.startswith("-") and arg != "-":
            return None
        else:
            found["terms"].append(arg)
    return found


def run(
    terms: Iterable[str],
    *,
    limit: int = library.DEFAULT_LIMIT,
    as_json: bool = False,
    no_refresh: bool = False,
    personal: bool = False,
    **choices: Any,
) -> int:
    if not 1 <= limit <= MOST_HITS:
        raise UsageError(f"--limit must be from 1 to {MOST_HITS}")
    with progress.Bar("indexing") as bar:
        result = library.search(
            None if personal else repos.require(has_global=True),
            " ".join(terms),
            limit=limit,
            refresh=not no_refresh,
            progress=bar.show,
            may_fork=True,
            **choices,
        )
    _report(result)
    for hit in result.hits:
        if as_json:
            output.record(hit_fields(hit))
        else:
            _print(hit)
    if not (result.hits or result.unknown_words):
        narrowed = [flag for flag, name in _NARROWING.items() if choices.get(name)]
        step = f"leave out {' or '.join(narrowed)}" if narrowed else "try other words, or --history"
        output.hint(f"no hits; {step}")
    return 0 if result.hits else FOUND_SOMETHING


def _report(result: library.Result) -> None:
    for warning in result.warnings:
        output.warn(warning)
    summary = result.summary
    if summary and (summary.added or summary.changed or summary.removed or not progress.watched()):
        output.warn(str(summary))
    if result.unknown_words:
        hint = "{} (searched for {} instead)" if result.hits else "{} (did you mean {}?)"
        words = (
            hint.format(word, result.repairs[word]) if word in result.repairs else word
            for word in result.unknown_words
        )
        output.warn(f"found nowhere: {', '.join(words)}")


def hit_fields(hit: library.Hit) -> dict[str, object]:
    fields = hit._asdict()
    del fields["claim"], fields["status"]
    if hit.claim:
        fields.update(id=hit.claim.id, status=hit.status, layer=hit.claim.layer)
        fields.update({"pack": hit.claim.pack} if hit.claim.pack else {})
    return fields


def _print(hit: library.Hit) -> None:
    mark = [] if hit.status in ("", ACTIVE) else [("yellow", f"  ({hit.status})")]
    place = ("cyan", f"{hit.path}:{hit.line}".replace("\n", "\\n"))
    kind = f"{hit.kind}, {hit.claim.place}" if hit.claim and hit.claim.pack else hit.kind
    output.say(f"{hit.rank}. ", place, ("dim", f"  [{kind}]  "), ("bold", hit.heading), *mark)
    parts: list[str | tuple[str, str]] = ["   "]
    *matches, rest = hit.snippet.split(CLOSE)
    for piece in matches:
        before, opened, word = piece.rpartition(OPEN)
        # Colour replaces the marks, except where they may be the text's own, as in `a >> b << c`.
        bare = output.coloured(sys.stdout) and word.replace("_", "").isalnum()
        shown = word if bare else OPEN + word + CLOSE
        parts += [before, ("match", shown)] if opened else [piece + CLOSE]
    output.say(*parts, rest, hang=3)
