"""`import --move`: which lines leave their files, and the edit that takes them out.

In an instruction file the block takes the place of the lines, and must give them back as they
were. A file has one block, so one run of rules moves, and the others go on following their lines.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from recall import files, manifest, paths
from recall.adopt import links, removal, rules, sources
from recall.adopt.matching import ImportOutcome
from recall.adopt.removal import Run
from recall.adopt.rules import Rule
from recall.adopt.sources import Source
from recall.errors import Refused
from recall.finding import Finding
from recall.git.repo import Repo
from recall.git.tracked import Tracking
from recall.instructions import markers
from recall.vault.catalog import Catalog
from recall.vault.claim import Claim
from recall.vault.layers import Layer
from recall_adapters import agents
from recall_compiler import advice, targets
from recall_compiler.core import verbatim
from recall_compiler.core.splice import splice
from recall_compiler.texts import Texts
from recall_compiler.tree import WorkTree
from recall_workflows.adopt.adopt_inputs import ImportInputs
from recall_workflows.compile import user_files

_FEWEST_RULES, _SHORT_FILE = 3, 500
"""In a file with more other characters than this, fewer rules are not worth a block's lines."""
_ROOM_FOR_MARKERS = 1500
"""In bytes. Each AGENTS.md from the top down to a folder may gain a block, of about 150."""


class Move(NamedTuple):
    """The rules that leave a file, and their claims. With `in_place`, its own block gets them."""

    source: Source
    rules: tuple[Rule, ...]
    ids: tuple[str, ...]
    in_place: bool

    @property
    def lines(self) -> frozenset[int]:
        return frozenset(rule.start + 1 for rule in self.rules)


class Planner:
    def __init__(
        self,
        repo: Repo | None,
        layer: Layer,
        inputs: ImportInputs,
        outcome: ImportOutcome,
        catalog: Catalog,
    ) -> None:
        self._layer, self._inputs, self._outcome = layer, inputs, outcome
        self._stored = [claim for claim in catalog.claims if claim.home and claim.binding]
        self._texts = Texts(WorkTree(repo.top), Tracking(repo)) if repo and layer.top else None
        self._ids: dict[str, dict[Rule, str]] = {}
        for entry in outcome.entries:
            for place in entry.candidate.places:
                if place.rule and entry.claim.is_excerpt and entry.covers(place):
                    self._ids.setdefault(place.name, {})[place.rule] = entry.claim.id
        self._claims: dict[str, Claim] = {}
        self.findings: list[Finding] = []

    def plan(self, staying: Collection[str]) -> tuple[list[Move], ImportOutcome]:
        """The moves, and the outcome with the links of their claims ended."""
        self._claims = {entry.claim.id: entry.claim for entry in self._outcome.entries}
        self.findings, moves = [], list[Move]()
        for source in self._inputs.sources:
            ids = {
                r: name for r, name in self._ids.get(source.name, {}).items() if name not in staying
            }
            found = removal.runs(source.text, ids, split_lists=self._inputs.by_line)
            in_place = self._can_hold_block(source)
            if in_place:
                found = self._best_for_block(source, found, ids)
            else:
                found = [run for run in found if self._loses_nothing(source, run, ids)]
            if leaving := tuple(rule for run in found for rule in run.rules):
                _require_delivery(source, self._layer)
                files.require_writable(source.path)
                moves.append(Move(source, leaving, tuple(ids[r] for r in leaving), in_place))
                for name in moves[-1].ids:
                    self._claims[name] = self._claims[name]._replace(follows=())
        entries = [e._replace(claim=self._claims[e.claim.id]) for e in self._outcome.entries]
        return moves, self._outcome._replace(entries=entries)

    def _can_hold_block(self, source: Source) -> bool:
        name = source.link
        return bool(self._texts) and links.is_delivered(name) and targets.may_hold_block(name)

    def _best_for_block(
        self, source: Source, found: Sequence[Run], ids: dict[Rule, str]
    ) -> list[Run]:
        """The longest run that the file's block can take over, with its claims given their home."""
        for run in sorted(found, key=lambda run: -len(run.rules)):
            begun = any(source.name in self._claims[ids[rule]].home for rule in run.rules)
            own = _own_lines(source.text)
            worthwhile = len(run.rules) >= _FEWEST_RULES or _is_short(source)
            if not (worthwhile or begun or own or self._inputs.by_line):
                continue
            homed = self._given_home(source, run, [self._claims[ids[rule]] for rule in run.rules])
            if homed is None:
                continue
            if not (begun or own) and self._crowds_codex(source):
                message = "its lines stay, as a block would push text past Codex's 32 KiB"
                self.findings.append(Finding(source.path, 1, "codex-cut", message))
                break
            self._claims.update((claim.id, claim) for claim in homed)
            return [run]
        return []

    def _given_home(self, source: Source, run: Run, claims: list[Claim]) -> list[Claim] | None:
        """`claims` as the block needs them; None if it would not give back the same lines."""
        if len({claim.id for claim in claims}) < len(claims):
            return None
        ids = {claim.id for claim in claims}
        there = [c for c in self._stored if source.name in c.home and c.id not in ids]
        places = _positions(run, there, before=run.start < _own_lines(source.text).start)
        homed = []
        for claim, rule, outer, place in zip(claims, run.rules, run.outer, places, strict=True):
            if not claim.home:  # Otherwise another file's block depends on these fields.
                claim = claim._replace(
                    headings=rule.headings, outer_headings=outer or None, position=place
                )
            homed.append(claim._replace(home=tuple(dict.fromkeys([*claim.home, source.name]))))
        # The older rules may have gained a reason or been condensed, so they are written anew.
        taken = _joined_lines(source.text, run, _written(there))
        return homed if _filled(_written([*there, *homed])) == _filled(taken or ()) else None

    def _loses_nothing(self, source: Source, run: Run, ids: dict[Rule, str]) -> bool:
        """Whether the claims have every word of the run, each under the same headings."""
        claims = [self._claims[ids[rule]] for rule in run.rules]
        lines = "\n".join(source.text.split("\n")[run.start : run.end])
        held = "\n".join(part for claim in claims for part in (*claim.headings, claim.statement))
        same = all(c.headings == r.headings for c, r in zip(claims, run.rules, strict=True))
        return same and {*links.key(lines).split()} <= {*links.key(held).split()}

    def _crowds_codex(self, source: Source) -> bool:
        if not self._texts or os.path.basename(source.name) != targets.AGENTS:
            return False
        return advice.codex_room(self._texts, source.name, with_blocks=True) < _ROOM_FOR_MARKERS


def carry_out(move: Move) -> None:
    """A compile may have shifted the lines, so they are found again by their words."""
    now = sources.read(move.source.path, move.source.name)
    files.replace(now.path, now.data, edited(move, now))


def edited(move: Move, now: Source) -> bytes:
    """The file's bytes with the rules gone, or else enclosed in its block."""
    text, leaving = now.text, {rule.without_position for rule in move.rules}
    if move.in_place and not _own_lines(text):
        # The block goes where the rules are. The next compile puts its other rules back.
        text = splice(text, markers.find(text, now.path), []) or ""
    movable = [rule for rule in rules.find(text) if rule.without_position in leaving]
    found = removal.runs(text, movable, split_lists=True)
    if not move.in_place:
        return files.encode(removal.without(text, found), like=now.data)
    wanted = [rule.without_position for rule in move.rules]
    for run in found:
        same = [rule.without_position for rule in run.rules] == wanted
        if same and (inner := _joined_lines(text, run)) is not None:
            return files.encode(_enclosed(text, run, inner), like=now.data)
    raise files.ChangedMeanwhile(now.path)


def _is_short(source: Source) -> bool:
    other = len(markers.outside_block(source.text)) - sum(len(rule.text) for rule in source.rules)
    return other < _SHORT_FILE and len(source.rules) < 2 * _FEWEST_RULES


def _own_lines(text: str) -> range:
    block = markers.find(text, "")
    return markers.own_part(text.split("\n"), block.begin, block.end) if block else range(0)


def _joined_lines(text: str, run: Run, held: Sequence[str] | None = None) -> list[str] | None:
    """The run's lines with those that the block has `held`; None if other text lies between."""
    lines, own, block = text.split("\n"), _own_lines(text), markers.find(text, "")
    taken, held = lines[run.start : run.end], lines[own.start : own.stop] if held is None else held
    if block is None or (not own and not run.start < block.begin < run.end):
        return taken
    if not own:
        return [*lines[run.start : block.begin], *lines[block.end + 1 : run.end]]
    if run.end <= block.begin:
        return None if _filled(lines[run.end : block.begin]) else [*taken, *held]
    if run.start > block.end:
        return None if _filled(lines[block.end + 1 : run.start]) else [*held, *taken]
    return None


def _written(claims: Sequence[Claim]) -> list[str]:
    """The lines that their own file's block has for these claims, without any reason."""
    shown = [verbatim.at_home(claim)._replace(paths=(), why="") for claim in claims]
    return verbatim.under_headings([(claim, verbatim.forms(claim)[0]) for claim in shown])


def _positions(run: Run, there: Sequence[Claim], *, before: bool) -> Iterator[float]:
    """Each rule's line, or else numbers that put the run on its side of the block's rules."""
    taken = [claim.position or 0 for claim in there]
    for number, rule in enumerate(run.rules, 1):
        if not taken:
            yield rule.start + 1
        elif before:
            yield float(f"{min(taken) * number / (len(run.rules) + 1):g}")
        else:
            yield max(taken) + number


def _enclosed(text: str, run: Run, inner: Sequence[str]) -> str:
    lines, block = text.split("\n"), markers.find(text, "")
    start = min(run.start, block.begin) if block else run.start
    end = max(run.end, block.end + 1) if block else run.end
    newline = "\r\n" if "\r\n" in text else "\n"
    body = "\n".join(line.removesuffix("\r") for line in inner).strip("\n").split("\n")
    new = [markers.BEGINS[2], markers.OWN_START, "", *body, "", markers.END]
    if start and lines[start - 1].strip():
        new.insert(0, "")
    if _filled(lines[end : end + 1]):
        new.append("")
    before = "".join(f"{line}\n" for line in lines[:start])
    return before + newline.join(new) + newline + "\n".join(lines[end:])


def _filled(lines: Sequence[str]) -> list[str]:
    return [line.rstrip() for line in lines if line.strip()]


def _require_delivery(source: Source, layer: Layer) -> None:
    """A rule leaves a file only if its claim will reach the agent that reads the file."""
    shown = paths.shown(source.path, layer.top)
    if layer.top:
        if not paths.stays_in_tree(source.path, layer.top):
            raise Refused(f"{shown} lies outside the repo; import it without --move")
        return
    connected = {entry.owner for entry in manifest.load() if user_files.is_connected(entry.path)}
    readers = [
        agent.name
        for agent in agents.every()
        if agent.folder and paths.inside(source.path, os.path.realpath(agent.path()))
    ]
    if not (connected.intersection(readers) if readers else connected):
        command = " ".join(["recall install", *readers[:1]])
        raise Refused(f"the agent that reads {shown} would lose its rules; run `{command}` first")
