"""Taking adopted rules out of a file, with the headings and lead-ins that they leave empty."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from recall.adopt.rules import Rule
from recall.english import labels
from recall.instructions import outline
from recall.instructions.outline import BULLETS, HEADING, PARAGRAPH, STEPS, TextBlock


def movable(rules: Sequence[Rule], adopted: Collection[Rule]) -> list[Rule]:
    """Those of a file's `rules` that are `adopted` and that nothing in the file still needs."""
    free = [rule for rule in rules if rule in adopted and not rule.pinned]
    held = {rule.group for rule in rules if rule not in free} - {None}
    return [rule for rule in free if rule.group not in held]


def without(text: str, rules: Sequence[Rule]) -> str:
    """`text` without `rules`. Each line that stays keeps its bytes."""
    if not rules:
        return text
    lines = text.split("\n")
    lines = [line + "\n" for line in lines[:-1]] + [line for line in lines[-1:] if line]
    gone = {index for rule in rules for index in range(rule.start, rule.end)}
    recorded = {label for rule in rules for label in rule.labels}
    blocks = outline.blocks(text)

    def emptied(start: int, end: int) -> bool:
        filled = [index for index in range(start, min(end, len(lines))) if lines[index].strip()]
        return bool(filled) and gone.issuperset(filled)

    # Remove a label only if the claims record it. Inner labels go first.
    for lead_in, listed in reversed(_lead_ins(blocks)):
        if lead_in.text in recorded and emptied(listed.start, listed.end):
            gone.update(range(lead_in.start, lead_in.end))
    headings = [block for block in blocks if block.kind == HEADING]
    for place, heading in reversed(list(enumerate(headings))):
        later = (other.start for other in headings[place + 1 :] if other.level <= heading.level)
        if heading.text in recorded and emptied(heading.end, next(later, len(lines))):
            gone.update(range(heading.start, heading.end))
    return "".join(_kept(lines, gone))


def _lead_ins(blocks: Sequence[TextBlock]) -> list[tuple[TextBlock, TextBlock]]:
    pairs = [
        (first, second)
        for siblings in (blocks, *(block.children for block in outline.walk(blocks)))
        for first, second in pairwise(siblings)
        if first.kind == PARAGRAPH
        if second.kind in (BULLETS, STEPS) or labels.ends_in_colon(first.text)
    ]
    return sorted(pair for pair in pairs if labels.leads_in(pair[0].text))


def _kept(lines: Sequence[str], gone: set[int]) -> list[str]:
    """The other lines, with no second blank line where something was taken out."""
    kept: list[str] = []
    cut = False
    for index, line in enumerate(lines):
        if index in gone:
            cut = True
        elif line.strip() or not cut or (kept and kept[-1].strip()):
            kept.append(line)
            cut = cut and not line.strip()
    while cut and kept and not kept[-1].strip():
        kept.pop()
    return kept
