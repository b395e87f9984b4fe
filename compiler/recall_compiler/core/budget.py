"""Fitting a section's rules to its budget by condensing them."""

from collections.abc import Sequence
from typing import NamedTuple

from recall.vault.claim import PRIORITIES, Claim
from recall_compiler.core import render

_LONGEST_COUNT_LINE = 240
_GUARD = render.size([render.KEEP_FORMAT])


class FittedRule(NamedTuple):
    """How a rule appears: one of `render.LEVELS` with its line, or COUNTED with none."""

    claim: Claim
    level: str
    line: str


class BudgetSection(NamedTuple):
    """`lines` stand below the label: the rules, but for excerpts, and any count line.

    `used` includes the label and the excerpts.
    """

    name: str
    budget: int
    used: int
    entries: list[FittedRule]
    lines: list[str]


class _Rule(NamedTuple):
    claim: Claim
    forms: tuple[str, ...]


def fit(name: str, claims: Sequence[Claim], budget: int) -> BudgetSection:
    """Lay out `claims`, given strongest first. Only `should` rules are ever merely counted."""
    rules = [_Rule(claim, render.block_forms(claim)) for claim in claims]
    room = budget - render.size([render.LABELS[name], ""])
    counted: list[_Rule] = []
    tail: list[str] = []
    if name == render.SHOULD and rules and _cost([rule.forms[-1] for rule in rules]) > room:
        rules, counted, line = _choose(rules, room)
        tail = [line]
    room -= render.size(tail)
    entries = _condense(rules, room)
    if _cost([entry.line for entry in entries]) > room:
        entries = _condense(rules, room - _GUARD)
    lines = [entry.line for entry in entries if not entry.claim.is_excerpt] + tail
    excerpts = [entry.line for entry in entries if entry.claim.is_excerpt]
    used = render.size(render.section(name, lines)) + render.size(excerpts)
    entries += [FittedRule(rule.claim, render.COUNTED, "") for rule in counted]
    return BudgetSection(name, budget, used, entries, lines)


def _cost(lines: list[str]) -> int:
    return render.size(lines) + (_GUARD if any(map(render.fragile, lines)) else 0)


def _choose(rules: list[_Rule], room: int) -> tuple[list[_Rule], list[_Rule], str]:
    """The rules that are written, those that are counted, and the line that counts them."""
    longest = min(_LONGEST_COUNT_LINE, max(room // 4, 80))
    waiting = list(range(len(rules)))
    guard = _GUARD  # The first line that needs the formatter's guard pays for it.
    while True:
        # Each rule that gets in changes the count line, which may make room for another.
        line = render.count_line([rules[i].claim for i in waiting], min(longest, room - 1))
        left = []
        for index in waiting:
            shortest = rules[index].forms[-1]
            spare = room - len(line) - len(shortest) - 2
            extra = guard if spare >= 0 and render.fragile(shortest) else 0
            if extra <= spare:
                room, guard = room - len(shortest) - 1 - extra, guard - extra
            else:
                left.append(index)
        if len(left) == len(waiting):
            counted = set(left)
            written = [rule for index, rule in enumerate(rules) if index not in counted]
            return written, [rules[index] for index in left], line
        waiting = left


def _condense(rules: list[_Rule], room: int) -> list[FittedRule]:
    """Shorten the lowest priority first, a level at a time, until the rules fit."""
    levels = [0] * len(rules)
    excess = render.size([rule.forms[0] for rule in rules]) - room
    if excess > 0:
        # Within a level the largest saving goes first, so that the fewest rules lose words.
        steps = sorted(
            (-PRIORITIES.index(rule.claim.priority), level, growth, index)
            for index, rule in enumerate(rules)
            for level in range(1, len(render.LEVELS))
            if (growth := len(rule.forms[level]) - len(rule.forms[level - 1]))
        )
        for _, level, growth, index in steps:
            levels[index] = level
            excess += growth
            if excess <= 0:
                break
    return [
        FittedRule(rule.claim, render.LEVELS[level], rule.forms[level])
        for rule, level in zip(rules, levels, strict=True)
    ]
