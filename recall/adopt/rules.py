"""Finding the rules in an instruction file, each with the context that it needs to stand alone."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recall.adopt import provisos
from recall.english import directives, labels, polarity, sentences
from recall.instructions import fingerprints, outline
from recall.instructions.outline import BULLETS, CODE, HEADING, PARAGRAPH, QUOTE, STEPS, TextBlock

MAX_STATEMENT = 1500
_MAX_LEAD_IN = 160
_MIN_SHARE_OF_RULES = 0.6
_LISTS = (BULLETS, STEPS)
_IMPORT = re.compile(r"(?<!\S)@(?:[~.]*/\S+|[\w/.-]+\.\w{2,4}\b)")
_STRUCK = re.compile(r"\W*?(?:~~[^~]*~~|<(del|s)>.*</\1>)(?:\W*$|\s*[-–—(])")
_TASK = re.compile(r"\[[ xX]\] ")


class Rule(NamedTuple):
    """`text` is the author's words from line index `start` to `end`, and `context` precedes it.

    A `pinned` rule must also stay in its file, because text that stays there depends on it.
    Rules with one `group` leave together or not at all. `passages` are its origin digests,
    and `labels` the headings and lead-ins above it.
    """

    text: str
    context: str
    modality: str
    start: int
    end: int
    passages: tuple[str, ...]
    labels: tuple[str, ...] = ()
    pinned: bool = False
    group: int | None = None

    @property
    def topics(self) -> list[str]:
        """The labels that the context leaves out. The claim keeps them, as a move may drop them."""
        names = map(labels.label, self.labels)
        return [name for name in names if name and name not in self.context]

    @property
    def without_position(self) -> Rule:
        """The rule without its position, to find it again after the file has changed."""
        return self._replace(start=0, end=0, group=None)


class _Above(NamedTuple):
    """The headings and lead-ins above a block, outermost first."""

    headings: tuple[str, ...] = ()
    lead_ins: tuple[str, ...] = ()
    scopes: tuple[str, ...] = ()
    """Sentences that narrow the whole section. They stay in the file, and so do its rules."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.headings + self.scopes + self.lead_ins

    def under(self, lead_in: str) -> _Above:
        return self._replace(lead_ins=(*self.lead_ins, lead_in))


def find(text: str, *, topical: bool = False) -> list[Rule]:
    """The rules of a file's own text, in order.

    The title is context only in a `topical` file, such as rules/python.md.
    """
    blocks, finder = outline.blocks(text), _RuleFinder(text.split("\n"))
    title = None if topical else _title(blocks)
    trail: list[TextBlock] = []
    section: list[TextBlock] = []
    found: list[Rule] = []
    scopes: list[tuple[int, str]] = []
    level = 0
    for block in (*blocks, TextBlock(HEADING, 0, 0)):
        if block.kind != HEADING:
            section.append(block)
            continue
        above = _Above(tuple(head.text for head in trail), (), tuple(s for _, s in scopes))
        found += finder.with_exceptions(list(finder.in_section(section, above)), section)
        scopes += [(level, scope) for scope in map(provisos.scope, section) if scope]
        level = block.level
        scopes = [scope for scope in scopes if scope[0] < level]
        trail = [head for head in trail if head.level < level]
        trail += [block] if block != title else []
        section = []
    return found


def _title(blocks: Sequence[TextBlock]) -> TextBlock | None:
    """The heading that names the whole file, and so narrows no rule."""
    tops = [block for block in blocks if block.kind == HEADING and block.level == 1]
    if len(tops) != 1 or labels.forbids(tops[0].text):
        return None
    above = [block for block in blocks if block.start < tops[0].start]
    return None if any(block.kind in (HEADING, *_LISTS) for block in above) else tops[0]


class _RuleFinder:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines

    def in_section(self, blocks: Sequence[TextBlock], outer: _Above) -> Iterator[Rule]:
        index, labelled = 0, list(self._labels_above(blocks, outer))
        while index < len(blocks):
            block, rest, above = blocks[index], blocks[index + 1 :], labelled[index]
            if (
                block.kind == PARAGRAPH
                and rest
                and rest[0].kind in _LISTS
                and labels.leads_in(block.text)
            ):
                index += 1
                found = self._introduced(block, rest[0], above)
                rest = rest[1:]
            elif block.kind in _LISTS:
                found = self._in_list(block, above)
            else:
                found = self._in_prose(block, above)
            if found and rest and found[-1].end == blocks[index].end and _needs_text_above(rest[0]):
                found[-1] = found[-1]._replace(pinned=True)
            yield from found
            index += 1

    def with_exceptions(self, found: list[Rule], blocks: Sequence[TextBlock]) -> Iterator[Rule]:
        """Each rule, joined with the exceptions that follow it."""
        leaves = [block for block in outline.walk(blocks) if not block.children]
        starts, taken = [leaf.start for leaf in leaves], {rule.start for rule in found}
        for rule in found:
            for leaf in leaves[bisect_left(starts, rule.end) :]:
                if leaf.kind != PARAGRAPH or leaf.start in taken or labels.leads_in(leaf.text):
                    break
                if not provisos.is_exception(leaf.text):
                    break
                passages = fingerprints.of_lines(self._lines[rule.start : leaf.end])
                text = f"{_punctuated(rule.text, '.')} {leaf.text}"
                rule = rule._replace(text=text, passages=passages, end=leaf.end, pinned=True)
            if len(rule.text) <= MAX_STATEMENT:
                yield rule

    def _labels_above(self, blocks: Sequence[TextBlock], above: _Above) -> Iterator[_Above]:
        """The labels above each block. A list's lead-in is left to `_introduced`."""
        folded = label = ""
        for block, after in zip(blocks, (*blocks[1:], None), strict=False):
            if "</details>" in self._lines[block.start]:
                folded = ""
            folded = provisos.summary(block) or folded
            introduces = block.kind == PARAGRAPH and labels.leads_in(block.text)
            is_label = introduces and not directives.instructs(block.text)
            here = above._replace(scopes=(*above.scopes, folded)) if folded else above
            yield here.under(label) if label and not is_label else here
            if scope := provisos.scope(block):
                above = above._replace(scopes=(*above.scopes, scope))
            if is_label:
                prose = after and after.kind in (PARAGRAPH, QUOTE)
                label = block.text if prose and len(block.text) <= _MAX_LEAD_IN else ""
            elif labels.ends_in_colon(label):  # A bold label holds up to the next one.
                label = ""

    def _in_prose(self, block: TextBlock, above: _Above) -> list[Rule]:
        if block.kind not in (PARAGRAPH, QUOTE) or not (text := flat([block])):
            return []
        if block.kind == PARAGRAPH and (apart := self._line_by_line(block, above)):
            return apart
        pinned = labels.leads_in(text)
        if pinned:
            text = _before_last_sentence(text)
        if not directives.instructs(text):
            return []
        return self._rule(text, block.start, block.end, above, pinned=pinned)

    def _line_by_line(self, block: TextBlock, above: _Above) -> list[Rule]:
        """One rule a line, where each line is a whole instruction."""
        lines = [" ".join(line.split()) for line in self._lines[block.start : block.end]]
        whole = all(
            re.fullmatch(r"\W*[A-Z].*[.!]\W*", line)
            and directives.instructs(line)
            and not labels.refers_back(line)
            and not re.match(r"(?i)if (?:that|it|so|not)\b", line)
            for line in lines
        )
        numbered = enumerate(lines if whole else (), block.start)
        return [rule for n, line in numbered for rule in self._rule(line, n, n + 1, above)]

    def _introduced(self, lead_in: TextBlock, listed: TextBlock, above: _Above) -> list[Rule]:
        """A list is one rule with its lead-in, unless its items are rules by themselves."""
        text = lead_in.text
        if not labels.topic(text) and not labels.numbers_mean_order(text):
            return self._in_list(listed, above.under(text))
        share = _share_of_rules(listed)
        procedure = listed.kind == STEPS and labels.numbers_mean_order(text)
        if (
            share >= _MIN_SHARE_OF_RULES
            and not procedure
            and (apart := self._item_by_item(lead_in, listed, above))
        ):
            return apart
        binds = directives.instructs(text) or bool(re.match(r"(?i)\W*(?:never|always)\b", text))
        if procedure or binds or len(text) > _MAX_LEAD_IN:
            if not binds and share <= 0.5:
                return []
            whole = self._rule(flat([lead_in, listed]), lead_in.start, listed.end, above)
            return whole or self._in_prose(lead_in, above)
        return self._in_list(listed, above.under(text))

    def _item_by_item(self, lead_in: TextBlock, listed: TextBlock, above: _Above) -> list[Rule]:
        """A rule for each item, and one for any instruction before the lead-in's last sentence."""
        head = _before_last_sentence(lead_in.text)
        if any(labels.refers_back(flat([item])) for item in listed.children):
            return []
        if len(lead_in.text) <= _MAX_LEAD_IN and not directives.instructs(head):
            return self._in_list(listed, above.under(lead_in.text))
        tail = lead_in.text[len(head) :].strip()
        if len(tail) > _MAX_LEAD_IN or labels.refers_back(tail) or not directives.instructs(head):
            return []
        items = self._in_list(listed, above.under(tail))
        first = self._rule(head, lead_in.start, lead_in.end, above)
        return _as_group(first + items, listed) if first and items else []

    def _in_list(self, listed: TextBlock, above: _Above) -> list[Rule]:
        texts = [flat([item]) for item in listed.children]
        share = _share_of_rules(listed)
        nearest = above.labels[-1] if above.labels else ""
        if listed.kind == STEPS and len(texts) > 1 and labels.numbers_mean_order(nearest):
            whole = flat([listed])
            return self._rule(whole, listed.start, listed.end, above) if share > 0.5 else []
        expected = share >= _MIN_SHARE_OF_RULES or labels.announces_rules(above.labels[-2:])
        found = [rule for item in listed.children for rule in self._in_item(item, above, expected)]
        referred_to = {
            item.end
            for item, following in zip(listed.children, texts[1:], strict=False)
            if labels.refers_back(following)
        }
        found = [rule._replace(pinned=rule.pinned or rule.end in referred_to) for rule in found]
        # Taking some steps out would leave the others wrongly numbered.
        return found if listed.kind == BULLETS else _as_group(found, listed)

    def _in_item(self, item: TextBlock, above: _Above, expected: bool) -> list[Rule]:
        kinds = [child.kind for child in item.children]
        if kinds in ([PARAGRAPH, BULLETS], [PARAGRAPH, STEPS]) and labels.leads_in(
            item.children[0].text
        ):
            return self._introduced(item.children[0], item.children[1], above)
        text, pinned = flat([item]), False
        if not text and kinds[:1] == [PARAGRAPH]:
            text, pinned = item.children[0].text, True
        if _TASK.match(text) and "checklist" not in " ".join(above.labels).lower():
            return []
        is_label = labels.leads_in(text) or re.fullmatch(r"\*\*[^*.!]+\*\*", text)
        if is_label and not directives.instructs(text):
            return []
        if text.rstrip("*_ ").endswith(":"):
            text, pinned = _before_last_sentence(text), True
        if not directives.instructs(text) and (not expected or directives.is_list_entry(text)):
            return []
        end = item.children[0].end if pinned else item.end
        return self._rule(text, item.start, end, above, pinned=pinned)

    def _rule(
        self, text: str, start: int, end: int, above: _Above, *, pinned: bool = False
    ) -> list[Rule]:
        """The rule, or none if `text` would not stand alone or must stay where it is."""
        if (
            not re.search(r"\w\w", text)
            or len(text) > MAX_STATEMENT
            or _IMPORT.search(re.sub(r"`[^`]*`", "", text))
            or labels.refers_back(text)
            or labels.points_elsewhere(text)
            or labels.announces_non_rules(above.labels)
            or _STRUCK.match(text)
            or any(len(scope) > _MAX_LEAD_IN for scope in above.scopes)
            or any(map(_has_spaced_code, self._lines[start:end]))
        ):
            return []
        passages = fingerprints.of_lines(self._lines[start:end])
        reversal = polarity.reversal(text, above.labels)
        if not passages or reversal is None:
            return []
        text = text.rstrip(";,")
        prefix, modality = _in_context(text, above, reversal)
        pinned = pinned or bool(above.scopes)
        return [Rule(text, prefix, modality, start, end, passages, above.labels, pinned)]


def _share_of_rules(listed: TextBlock) -> float:
    items = listed.children
    return sum(directives.instructs(flat([item])) for item in items) / len(items)


def _as_group(found: Sequence[Rule], listed: TextBlock) -> list[Rule]:
    """`found` as one group, which stays if any item of the list is no rule."""
    starts = {rule.start for rule in found}
    whole = all(starts.intersection(range(item.start, item.end)) for item in listed.children)
    return [rule._replace(group=listed.start, pinned=rule.pinned or not whole) for rule in found]


def _has_spaced_code(line: str) -> bool:
    """Whether a code span has a tab or two spaces, which a statement would collapse."""
    return any("  " in code or "\t" in code for _, code in re.findall(r"(`{1,9})(.+?)\1", line))


def _in_context(text: str, above: _Above, reversal: polarity.Reversal) -> tuple[str, str]:
    """The words to put before `text`, and the modality of both together."""
    modality = reversal.modality or directives.modality(text)
    inner = _topics(above.scopes + above.lead_ins)
    parts = [" > ".join(_topics(above.headings)), *inner, reversal.word]
    if modality == "should":
        given = [directives.modality(lead_in) for lead_in in reversed(above.lead_ins)]
        given += [m for m in map(directives.modality, above.headings) if m == "must"]
        modality = next((m for m in given if m != "should"), modality)
    return ": ".join(filter(None, parts)), modality


def _topics(above: Sequence[str]) -> list[str]:
    return [topic for t in above if not labels.forbids(t) and (topic := labels.topic(t))]


def _needs_text_above(block: TextBlock) -> bool:
    """Whether `block` would make no sense without the text just above it."""
    return block.kind in (*CODE, "table") or (
        block.kind in (PARAGRAPH, QUOTE) and labels.refers_back(flat([block]))
    )


def _before_last_sentence(text: str) -> str:
    return text[: max(sentences.ends(text), default=0)]


def flat(blocks: Sequence[TextBlock]) -> str:
    """Blocks as one line of text; nothing if they hold anything but prose and lists."""
    if any(
        block.kind not in (PARAGRAPH, QUOTE, outline.ITEM, *_LISTS)
        for block in outline.walk(blocks)
    ):
        return ""
    return _joined(blocks)


def _joined(blocks: Sequence[TextBlock]) -> str:
    text = ""
    for block in blocks:
        if block.kind in _LISTS:
            items = [_joined(item.children) for item in block.children]
            if block.kind == STEPS:
                items = [f"({number}) {item}" for number, item in enumerate(items, 1)]
            part = "".join(_punctuated(item, ";") + " " for item in items[:-1]) + items[-1]
        else:
            part = block.text if block.kind == PARAGRAPH else _joined(block.children)
        text = f"{_punctuated(text, ':' if block.kind in _LISTS else '.')} {part}" if text else part
    return text.strip()


def _punctuated(text: str, mark: str) -> str:
    return text if text.rstrip("*_").endswith(tuple(".:;!?,。：")) else text + mark
