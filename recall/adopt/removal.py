"""Which lines of a file can move: unbroken runs of rules, with the headings that they fill."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from recall.adopt import links
from recall.adopt.rules import Rule
from recall.instructions import markers, outline
from recall.instructions.outline import BULLETS, HEADING, TextBlock


class Run(NamedTuple):
    """Lines `start` up to `end`. They hold `rules`, their headings, and nothing else.

    `outer` has for each rule how many of its headings stand above `start`.
    """

    start: int
    end: int
    rules: tuple[Rule, ...]
    outer: tuple[int, ...]


class _Piece(NamedTuple):
    """A heading, a rule, or text that stays. A run may begin or end only at the edge of a list."""

    block: TextBlock
    trail: tuple[TextBlock, ...]
    rule: Rule | None
    may_begin: bool = True
    may_end: bool = True

    @property
    def level(self) -> int:
        return self.block.level if self.block.kind == HEADING else 0


def runs(text: str, movable: Collection[Rule], *, split_lists: bool = False) -> list[Run]:
    """The longest runs of `movable` rules, in order. A heading goes only with all that it owns."""
    text = markers.outside_block(text)
    pieces = _pieces(text, movable, split_lists)
    found, at = [], 0
    while at < len(pieces):
        end = _longest_from(pieces, at)
        if taken := pieces[at:end]:
            start, ruled = taken[0].block.start, [piece for piece in taken if piece.rule]
            above = (tuple(h for h in piece.trail if h.start < start) for piece in ruled)
            outer = tuple(len(links.headings_of(headings)) for headings in above)
            rules = tuple(piece.rule for piece in ruled if piece.rule)
            found.append(Run(start, rules[-1].end, rules, outer))
        at = max(end, at + 1)
    return found


def _pieces(text: str, movable: Collection[Rule], split_lists: bool) -> list[_Piece]:
    by_start = {rule.start: rule for rule in movable}
    blocks, pieces, done = outline.blocks(text), list[_Piece](), 0
    for block, trail in zip(blocks, outline.trails(blocks), strict=True):
        parts = block.children if block.kind == BULLETS else (block,)
        for part in (part for part in parts if part.start >= done):
            rule = by_start.get(part.start)
            first, last = (split_lists or part is parts[at] for at in (0, -1))
            pieces.append(_Piece(part, trail, rule, first, last))
            done = rule.end if rule else part.end
    return pieces


def _longest_from(pieces: Sequence[_Piece], first: int) -> int:
    """The index past the longest run that begins with the piece `first`."""
    best, top = first, 0
    if not pieces[first].may_begin:
        return first
    for at in range(first, len(pieces)):
        piece, after = pieces[at], pieces[at + 1 : at + 2]
        if piece.level:
            is_empty = not after or 0 < after[0].level <= piece.level
            if piece.trail[-1].is_title or is_empty:
                break
            top = min(top or piece.level, piece.level)
        elif not piece.rule:
            break
        elif piece.may_end and (not top or not after or 0 < after[0].level <= top):
            best = at + 1
    return best


def without(text: str, leaving: Sequence[Run]) -> str:
    """`text` without these runs, and with no second blank line where one was taken out."""
    lines = text.split("\n")
    for start, end, *_ in sorted(leaving, reverse=True):
        if start == 0 or not lines[start - 1].strip():
            while end < len(lines) - 1 and not lines[end].strip():
                end += 1
            while start and not lines[start - 1].strip() and not any(lines[end:]):
                start -= 1
        lines[start:end] = [""] if end == len(lines) else []
    return "\n".join(lines)
