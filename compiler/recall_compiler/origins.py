"""Which claim file an old text of a block came from, once that file says something else.

Text with no origin is text that someone typed. Everything here is best effort: a fault only
makes one of our own lines pass for typed text.
"""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from zlib import crc32

from recall import files, limits, locations, paths
from recall.errors import RecallError
from recall.git import queries
from recall.git import repo as repos
from recall.git.repo import Repo
from recall.vault import catalog, layers
from recall.vault.claim import ACTIVE, TEAMMATE, Claim
from recall.vault.layers import Layer
from recall_compiler.core import render

_LINES_FILE, _BLOCKS_FILE = "compiled-v1.json", "blocks-v1.json"
NOTES = [f"{locations.PROJECT_VAULT}/.state/{name}" for name in (_LINES_FILE, _BLOCKS_FILE)]
"""From the repo's top. They describe the blocks, so they must go back when those do."""
CLAIM_FOLDERS = (locations.PROJECT_FACTS, layers.PACKS)
_RECENT_COMMITS = 100


class Shown(NamedTuple):
    """A rule as a block shows it. An excerpt stands in no section."""

    section: str
    text: str


Blocks = Mapping[str, Mapping[str, Shown]]
"""The rules of each file's block, by their claims' paths."""


class LastWrite(NamedTuple):
    """The blocks as recall last left them here, and the commit that was checked out.

    `sums` has each file's checksum, and `weighed` the paths of all rules, shown or only counted.
    """

    head: str
    blocks: Blocks
    sums: Mapping[str, int]
    weighed: Collection[str]

    def explains(self, name: str, data: bytes | None, rules: Iterable[str]) -> bool:
        """Whether a file is surely unedited. A rule that came since may have been deleted in it."""
        came = (path for path in rules if path not in self.weighed)
        return self.sums.get(name) == crc32(data or b"") and not any(map(os.path.lexists, came))


NO_WRITE = LastWrite("", {}, {}, ())


def of_claims(claims: Iterable[Claim]) -> dict[str, str]:
    """Every line that these claims can be written as, with its claim's path."""
    return {
        line.rstrip(): claim.path
        for claim in claims
        for text in (*claim.headings, *forms(claim))
        for line in text.split("\n")
    }


def forms(claim: Claim) -> set[str]:
    """Each text that a block may show for the claim."""
    if not claim.modality or (claim.source == TEAMMATE and claim.status != ACTIVE):
        return set()  # A teammate's words are not ours until someone accepts them.
    at_home = render.block_forms(claim._replace(paths=())) if claim.is_excerpt else ()
    return {*render.block_forms(claim), *at_home}


def recollect(layer: Layer, lines: set[str]) -> dict[str, str]:
    """The claim path of each of `lines` that the last compile or git's history explains."""
    known = last_lines(layer)
    if layer.top and lines - known.keys() and (repo := repos.find(layer.top)):
        known = of_claims(past_claims(repo)) | known
    return {line: known[line] for line in lines & known.keys()}


@contextmanager
def recording(layer: Layer, origins: Mapping[str, str]) -> Iterator[None]:
    """Note the lines that a compile writes. While it runs, old and new lines are both ours."""
    _record(layer, last_lines(layer) | dict(origins))
    yield
    _record(layer, origins)


def record_write(layer: Layer, last: LastWrite) -> None:
    """Note the rules that each block has, so that an edit shows before anything is committed."""
    _save(layer, _BLOCKS_FILE, [layer.top, *last[:-1], sorted(last.weighed)])


def last_write(layer: Layer) -> LastWrite:
    try:
        top, head, noted, sums, weighed = _load(layer, _BLOCKS_FILE)
        blocks = {
            name: {path: Shown(str(section), str(text)) for path, (section, text) in rules.items()}
            for name, rules in noted.items()
        }
        found = LastWrite(head if head.isalnum() else "", blocks, dict(sums), set(weighed))
    except (ValueError, TypeError, AttributeError):
        return NO_WRITE
    return found if top == layer.top else NO_WRITE


def _record(layer: Layer, origins: Mapping[str, str]) -> None:
    names = {line: origins[line].removeprefix(layer.folder + os.sep) for line in sorted(origins)}
    with suppress(RecallError):
        _save(layer, _LINES_FILE, names)


def last_lines(layer: Layer) -> dict[str, str]:
    """The claim path of each line that the last compile here wrote."""
    try:
        names = _load(layer, _LINES_FILE)
        return {line: os.path.join(layer.folder, name) for line, name in names.items()}
    except (TypeError, AttributeError):
        return {}


def _save(layer: Layer, name: str, value: object) -> None:
    from recall.vault import lock

    path = os.path.join(lock.local_folder(layer, ".state"), name)
    if not os.path.islink(path):
        files.write(path, json.dumps(value).encode())


def _load(layer: Layer, name: str) -> Any:
    path = os.path.join(layer.vault, ".state", name)
    if layer.top and not paths.stays_in_tree(path, layer.top):
        return None
    try:
        return json.loads(files.read(path) or b"null")
    except (RecallError, ValueError, RecursionError):
        return None


def past_claims(repo: Repo) -> Iterator[Claim]:
    """The recent versions that git has of the repo's claims."""
    from recall.git import ancestry

    try:
        others = ancestry.incoming(repo)
        versions = queries.recent_versions(repo.top, CLAIM_FOLDERS, _RECENT_COMMITS, others)
    except RecallError:
        return
    for name, data in versions:
        yield from claims_in(repo, {name: data})


def claims_in(repo: Repo, contents: Mapping[str, bytes]) -> list[Claim]:
    """The claims that these files hold, each in the project's layer or in its pack's."""
    by_layer: dict[Layer, dict[str, bytes]] = {}
    for name, data in contents.items():
        pack = name.split("/")[2] if name.startswith(f"{layers.PACKS}/") else ""
        layer = layers.pack_layer(repo, pack) if pack else layers.project_layer(repo)
        if len(data) <= limits.CLAIM_BYTES:
            by_layer.setdefault(layer, {})[os.path.join(repo.top, *name.split("/"))] = data
    return [c for layer, own in by_layer.items() for c in catalog.from_contents(layer, own).claims]
