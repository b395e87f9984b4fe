"""Check the lines that a commit would add against each rule's `deny_text`."""

import os
import re
from collections.abc import Iterator

from recall import files
from recall.finding import Finding
from recall.git.repo import Repo
from recall.git.staged import StagedTree
from recall.guard import judge
from recall.index import claim_rows
from recall.instructions import markers
from recall.vault import layers
from recall.vault.catalog import Catalog
from recall.vault.claim import PROJECT, Claim

_HUNK = re.compile(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_NEW_NAME = re.compile(rb'^\+\+\+ ("?)b/(.*?)\1\t?$', re.MULTILINE)


def findings(repo: Repo, tree: StagedTree, project: Catalog) -> list[Finding]:
    """An error for the first forbidden line of each file and rule. The user's own rules count."""
    personal = [layer for layer in layers.visible(repo) if layer.name != PROJECT]
    claims = [*claim_rows.load(repo, personal, write=False).claims, *project.claims]
    guards = [claim for claim in judge.guarding(claims) if claim.deny_text]
    if not guards:
        return []
    added = _added_lines(repo, tree)
    tree.prefetch(added)
    found = []
    slow: dict[Claim, str] = {}
    for name, numbers in added.items():
        path, text = os.path.join(repo.top, name), _only(tree.read(name) or b"", numbers)
        file_judge = judge.Judge(repo.top)
        for claim in guards:
            if claim not in slow and (match := file_judge.forbidden_text(claim, path, text)):
                why = f" (why: {claim.why})" if claim.why else ""
                message = f'matches `{match[0]}`, against {claim.id}: "{claim.statement}"{why}'
                line = text.count("\n", 0, match[1]) + 1
                found.append(Finding(path, line, "denied-text", message, error=True))
        slow |= file_judge.skipped
    return found + [
        Finding(claim.path, 1, "guard-skipped", f"a guard was skipped: {cause}")
        for claim, cause in slow.items()
    ]


def _added_lines(repo: Repo, tree: StagedTree) -> dict[str, set[int]]:
    """The numbers of each file's new lines. In a merge, what the other side wrote is not new."""
    added = dict(_parsed(tree.diff()))
    if os.path.exists(os.path.join(repo.git_dir, "MERGE_HEAD")):
        theirs = dict(_parsed(tree.diff("MERGE_HEAD")))
        added = {name: numbers & theirs.get(name, set()) for name, numbers in added.items()}
    return {name: numbers for name, numbers in added.items() if numbers}


def _parsed(diff: bytes) -> Iterator[tuple[str, set[int]]]:
    for part in diff.split(b"\ndiff --git "):
        if found := _NEW_NAME.search(part.partition(b"\n@@")[0]):
            name = found[2].decode("unicode_escape").encode("latin-1") if found[1] else found[2]
            hunks = [(int(first), int(count or 1)) for first, count in _HUNK.findall(part)]
            yield os.fsdecode(name), {n for at, count in hunks for n in range(at, at + count)}


def _only(data: bytes, numbers: set[int]) -> str:
    """A file's text, with our block and each line that is not in `numbers` blanked."""
    lines = markers.without_block(files.decode(data, lenient=True)).split("\n")
    return "\n".join(line.rstrip("\r") if n in numbers else "" for n, line in enumerate(lines, 1))
