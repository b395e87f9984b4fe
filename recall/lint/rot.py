"""Find outdated text: names of things that are gone, and lines that disagree with a claim."""

from __future__ import annotations

import os
import posixpath
import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from recall import credentials, paths
from recall.finding import Finding
from recall.git.repo import Repo
from recall.lint import disagreement, mentions, prose
from recall.lint.mentions import PATH, SCRIPT, TARGET, Mention
from recall.lint.prose import Sentence
from recall.vault import revision, standing
from recall.vault.claim import GLOBAL, Claim

if TYPE_CHECKING:
    from recall.lint.gone import Checkout, Gone

DISAGREES = "text-disagrees"
DISAGREES_LEAD = "your own text disagrees: "
GONE = {PATH: "gone-path", SCRIPT: "gone-script", TARGET: "gone-target"}

_LINT_COMMITS, _WRITE_COMMITS = 20_000, 500


def of_repo(repo: Repo, claims: Sequence[Claim]) -> list[Finding]:
    """Check the repo's claims and instruction files. Global claims are not about this repo."""
    from recall.instructions import discover
    from recall.lint import bad_frontmatter, bad_globs, contradictions, dead_imports
    from recall.lint.gone import Checkout

    checkout = Checkout(repo.top, _LINT_COMMITS)
    live = [claim for claim in standing.prevailing(claims) if claim.layer != GLOBAL]
    found = [finding for claim in live for finding in _gone_from_claim(checkout, claim)]
    written: dict[str, tuple[str, list[Sentence]]] = {}
    for name in discover.loaded_files(repo):
        text, folder = prose.read(repo.top, name), discover.governed_folder(name)
        own = list(prose.parse(text)) if text.strip() else []
        written[name] = text, own
        found += bad_globs.of_file(repo.top, name, text)
        found += bad_frontmatter.of_file(repo.top, name, text)
        dead = list(dead_imports.find(checkout.history, name, text))
        found += [*dead, *_gone_from_file(checkout, name, folder, own, {f.line for f in dead})]
        applying = [c for c in live if not c.paths or _applies(c, folder)] if own else []
        for sentence, claim in disagreement.find(applying, own):
            message = (
                f'"{sentence.text}" disagrees with {claim.id}, "{claim.title}";'
                " edit this line, or supersede the claim"
            )
            found.append(Finding(os.path.join(repo.top, name), sentence.line, DISAGREES, message))
    return _masked([*found, *contradictions.find(repo.top, written)])


def of_new_claim(repo: Repo, claim: Claim) -> list[Finding]:
    """Starts git only for a name that is not on disk, and parses only a file with its words."""
    found = []
    for name in prose.at_top(repo.top) if _applies(claim, "") else ():
        if disagreement.may_disagree(claim, text := prose.read(repo.top, name)):
            path = os.path.join(repo.top, name)
            for sentence, _ in disagreement.find([claim], list(prose.parse(text))):
                message = f'{DISAGREES_LEAD}"{sentence.text}"'
                found.append(Finding(path, sentence.line, DISAGREES, message))
    if claim.layer != GLOBAL and (claim.paths or mentions.find(claim.statement)):
        from recall.lint.gone import Checkout

        found += _gone_from_claim(Checkout(repo.top, _WRITE_COMMITS), claim)
    return _masked(found)


def _masked(found: list[Finding]) -> list[Finding]:
    """The messages quote people's text, which may hold a credential."""
    return [f._replace(message=credentials.masked(f.message)) for f in dict.fromkeys(found)]


def _applies(claim: Claim, folder: str) -> bool:
    """Whether a claim and the instruction file of `folder` may speak of the same files."""
    starts = [mentions.of_glob(glob) for glob in claim.paths] or [""]
    inside = folder and f"{folder}/"
    return any(start.startswith(inside) or inside.startswith(start) for start in starts)


def _gone_from_file(
    checkout: Checkout, name: str, folder: str, own: Sequence[Sentence], dead_lines: set[int]
) -> Iterator[Finding]:
    """An import on one of `dead_lines` is reported already."""
    from recall.lint.gone import MentionContext

    history = checkout.history
    folders = tuple(dict.fromkeys((folder, posixpath.dirname(name), "")))
    for sentence in own:
        found = mentions.find(sentence.text, code=sentence.code)
        linked = [f"/{mention.name}" for mention in found if mention.link]
        for mention in found:
            if not mention.link and any(link.endswith(f"/{mention.name}") for link in linked):
                continue  # A link's text repeats its target.
            line = sentence.line_at(mention.start)
            if line in dead_lines and sentence.text[: mention.start].endswith("@"):
                continue
            context = MentionContext(sentence.text, folders, partial(history.written, name, line))
            if gone := checkout.judge(mention, context):
                path, message = os.path.join(history.top, name), f"{gone}; edit this line"
                yield Finding(path, line, GONE[mention.kind], message)


def _gone_from_claim(checkout: Checkout, claim: Claim) -> Iterator[Finding]:
    from recall.lint.gone import MentionContext

    def written() -> float:
        if claim.created:
            return datetime.fromisoformat(claim.created).timestamp()
        return checkout.history.written(paths.shown(claim.path, checkout.history.top), claim.line)

    starts = {glob: mentions.of_glob(glob) for glob in claim.paths}
    folders = (*(start.strip("/") for start in starts.values() if start.endswith("/")), "")
    in_text, in_globs = [], {}
    for part in prose.split(claim.statement):
        for mention in mentions.find(part):
            placed = mention._replace(start=mention.start + claim.statement.index(part))
            if gone := checkout.judge(placed, MentionContext(part, folders, written)):
                in_text.append(gone)
    for glob, start in starts.items():
        if start and (
            gone := checkout.judge(Mention(PATH, start, 0), MentionContext("", ("",), written))
        ):
            in_globs[glob] = gone
    for gone in (*in_text, *in_globs.values()):
        if gone.successor:
            advice = f"to supersede it: {_superseding_command(claim, in_text, in_globs)}"
        else:
            advice = f"supersede it, or retire it: {shlex.join(['recall', 'forget', claim.id])}"
        message = f"{claim.id}: {gone}; {advice}"
        yield Finding(claim.path, claim.line, GONE[gone.mention.kind], message)


def _superseding_command(claim: Claim, in_text: list[Gone], in_globs: dict[str, Gone]) -> str:
    """The `edit` command that replaces the claim with a copy that has the new names."""
    statement = claim.statement
    for gone in sorted(in_text, key=lambda gone: -gone.mention.start):
        statement = _renamed(statement, gone)
    words = revision.layer_flags(claim)
    words += ["--text", statement] if in_text else []
    words += ["--clear", "paths"] if in_globs else []
    for glob in claim.paths if in_globs else ():
        words += ["--path", _renamed(glob, in_globs[glob]) if glob in in_globs else glob]
    return shlex.join(["recall", "edit", claim.id, *words])


def _renamed(text: str, gone: Gone) -> str:
    start, name = gone.mention.start, gone.mention.name
    return text[:start] + (gone.successor or name) + text[start + len(name) :]
