"""Older claims whose steps or code do not reach agents, as a block has them on one line."""

import shlex
from collections.abc import Iterator, Sequence

from recall import files, markdown
from recall.finding import Finding
from recall.vault import claimfile, standing
from recall.vault.claim import Claim


def findings(claims: Sequence[Claim]) -> Iterator[Finding]:
    for claim in standing.live(claims):
        if claim.binding and not claim.form and (whole := _with_its_code(claim)):
            message = (
                f"{claim.id} loses the lines or spaces of its code in the block; to keep them, run"
                f" `recall edit {claim.id} --text {_quoted(whole)}`"
            )
            yield Finding(claim.path, claim.line, "lost-code", message)


def _with_its_code(claim: Claim) -> str:
    """The statement as its file has it, with any fence that it leads to, if code is lost."""
    written, below = claimfile.as_written(files.read(claim.path) or b"", claim.path)
    lines = ["", *below.split("\n")]
    start, end = next(markdown.fences(lines), (0, 0))
    if start == 1 and written.rstrip().endswith(":"):
        return "\n".join([written, *lines[:end]])
    has_fence = "```" in written or "~~~" in written
    spaced = claimfile.needs_layout(" ".join(line.strip() for line in written.split("\n")))
    return written if has_fence or spaced else ""


def _quoted(text: str) -> str:
    """One shell word on one line. A fence that an older release flattened must be retyped."""
    if "\n" in text and len(text) <= 400:
        return "$'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"
    return shlex.quote(text) if len(text) <= 400 and "```" not in text else "TEXT"
