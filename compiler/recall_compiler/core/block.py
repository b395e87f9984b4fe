"""Claims, budgets and one file's text to that file's new text."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from recall.instructions import markers
from recall.instructions.markers import Block
from recall.vault import standing
from recall.vault.claim import PRIORITIES, Claim
from recall_compiler.core import budget, render
from recall_compiler.core.budget import BudgetSection
from recall_compiler.core.splice import splice

_CONFLICT_LINE = r"(?:<{7,}|>{7,}|\|{7,})(?: .*)?|={7,}"


class Layout(NamedTuple):
    """What a block holds. `notes` are paragraphs between the intro and the rules."""

    intro: str
    sections: list[BudgetSection]
    notes: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not self.notes and not any(section.lines for section in self.sections)


def lay_out(claims: Sequence[Claim], budgets: Mapping[str, int], intro: str) -> Layout:
    return fit(binding(claims), budgets, intro)


def fit(rules: Sequence[Claim], budgets: Mapping[str, int], intro: str) -> Layout:
    """Lay out rules that are already selected and in order."""
    sections = [
        budget.fit(name, [rule for rule in rules if render.section_of(rule) == name], budgets[name])
        for name in render.LABELS
    ]
    return Layout(intro, sections)


def inner_lines(text: str | None, block: Block | None) -> list[str]:
    if text is None or block is None:
        return []
    return [line.rstrip() for line in text.split("\n")[block.begin + 1 : block.end]]


def unknown_lines(inner: Sequence[str], layout: Layout) -> list[str]:
    """The lines of an old block that `layout` lacks: stale rules, or text that someone typed."""
    ours = {"", layout.intro, render.KEEP_FORMAT, *render.LABELS.values()}
    ours.update(*(section.lines for section in layout.sections))
    ours.update(*(note.split("\n") for note in layout.notes))
    return [
        line
        for line in inner
        if line.strip() not in ours
        and not render.is_count_line(line)
        and not render.is_note(line)
        and not re.fullmatch(_CONFLICT_LINE, line)
    ]


def rewrite(
    text: str | None, block: Block | None, layout: Layout, kept: Collection[str] = ()
) -> str | None:
    """The file's text with `layout` in its block, and the old lines in `kept` left in place.

    A block that differs only in blank lines is left alone, so that we never fight a formatter.
    """
    inner = inner_lines(text, block)
    sections = {section.name: section.lines for section in layout.sections}
    sections = _keeping(sections, inner, kept) if kept else sections
    body = render.body(layout.intro, sections, layout.notes)
    current = block and block.version == markers.VERSION
    if body and current and list(filter(None, inner)) == list(filter(None, body)):
        return text
    return splice(text, block, body)


def _keeping(
    sections: Mapping[str, list[str]], inner: Sequence[str], kept: Collection[str]
) -> dict[str, list[str]]:
    """Put each kept line back in its section, below the line that it followed."""
    merged = {name: list(sections.get(name, ())) for name in render.LABELS}
    by_label = {label: merged[name] for name, label in render.LABELS.items()}
    lines, at = merged[render.MUST], 0
    for line in inner:
        if line in by_label:
            lines, at = by_label[line], 0
        elif line in lines:
            at = lines.index(line) + 1
        elif line in kept:
            lines.insert(at, line)
            at += 1
    return merged


def binding(claims: Sequence[Claim]) -> list[Claim]:
    """The rules that hold, by priority and then by id.

    An order by age would put every new rule last, where any two branches collide.
    """
    rules = [claim for claim in standing.prevailing(claims) if claim.binding]
    return sorted(rules, key=lambda claim: (PRIORITIES.index(claim.priority), claim.id))
