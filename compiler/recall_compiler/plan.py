"""Deciding what a compile would write. Writing, `--dry-run` and `check` share this one plan."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from recall import credentials, files, limits, locations, markdown
from recall.errors import BadFile, StorageError
from recall.finding import Finding
from recall.git.tracked import Tracking
from recall.instructions import markers
from recall.vault.catalog import Catalog
from recall.vault.claim import PROJECT, Claim
from recall_compiler import advice, extras, origins, own_verbs, places, sharing, targets
from recall_compiler.core import block, conflict, render, scopes
from recall_compiler.core.block import Layout
from recall_compiler.core.budget import Entry, Section
from recall_compiler.outputs import Output
from recall_compiler.places import Place
from recall_compiler.reader import Reader
from recall_compiler.texts import Texts
from recall_compiler.tree import Tree

OVER_BUDGET = "must-over-budget"
_NO_RULES = Output(Layout(render.SCOPED_INTRO, []))

Recollect = Callable[[set[str]], dict[str, str]]
"""Gives the claim path of those old lines that are known to have been ours."""


class Target(NamedTuple):
    """One instruction file, by its resolved name from the repo's top. None stands for no file.

    `typed` is what someone wrote inside the old block, from `typed_line` on.
    """

    name: str
    old: bytes | None
    new: bytes | None
    typed: str = ""
    typed_line: int = 1


class Plan(NamedTuple):
    """While there are `refusals` nothing may be written. `findings` stop no compile.

    `origins` gives the claim path of each line that is written. `sections` are those of the
    fullest block at the top and in each folder, and `entries` those of every block.
    """

    top: str
    sections: list[Section]
    targets: list[Target]
    findings: list[Finding]
    refusals: list[Finding]
    origins: dict[str, str]
    entries: Sequence[Entry] = ()

    @property
    def changes(self) -> list[Target]:
        return [target for target in self.targets if target.new != target.old]

    def places(self, claim_id: str) -> list[tuple[str, int]]:
        """The file and line of each copy of a rule."""
        wanted, found = {entry.line for entry in self._entries(claim_id)} - {""}, []
        for target in self.targets if wanted else ():
            text = files.decode(target.new, target.name)
            if span := markers.find(text, target.name):
                lines = enumerate(block.inner_lines(text, span), span.begin + 2)
                found += [(target.name, number) for number, line in lines if line in wanted][:1]
        return found

    def counted(self, claim_id: str) -> bool:
        """Whether a block has no room for this rule, and only counts it."""
        return any(entry.level == render.COUNTED for entry in self._entries(claim_id))

    def drift(self) -> list[Finding]:
        """An error for each file that does not hold what it should."""
        found = []
        for target in self.changes:
            state = "missing" if target.old is None else "out of date"
            message = f"the compiled block is {state}; run `recall compile`"
            path = os.path.join(self.top, target.name)
            found.append(Finding(path, _block_line(target), "out-of-date", message, error=True))
        return found

    def _entries(self, claim_id: str) -> list[Entry]:
        entries = self.entries or [entry for section in self.sections for entry in section.entries]
        return [entry for entry in entries if entry.claim.id == claim_id]


def audit(
    tree: Tree, tracking: Tracking, readers: Sequence[Reader], catalog: Catalog
) -> list[Finding]:
    """All that a check has to say about the blocks, the catalog's own findings aside."""
    plan = make(tree, tracking, readers, catalog)
    return plan.refusals + plan.drift() + plan.findings


def make(
    tree: Tree,
    tracking: Tracking,
    readers: Sequence[Reader],
    catalog: Catalog,
    recollect: Recollect = lambda lines: {},
) -> Plan:
    """Plan the project's blocks. Bad content becomes a refusal in the plan, and is not raised."""
    claims = [claim for claim in catalog.claims if claim.layer == PROJECT]
    try:
        settings = targets.settings(tree)
        choice = targets.configured(settings, readers)
    except (BadFile, StorageError) as error:
        return Plan(tree.top, [], [], [], [_refusal(error, tree.top, "bad-config")], {})
    verbs, skipped = own_verbs.note(tree, tracking)
    outputs = sharing.outputs(tree, tracking, choice, claims, [verbs] if verbs else [])
    if leaks := _credentials(claims if any(r.pages for r in choice.everyone) else outputs.rules):
        return Plan(tree.top, [], [], [], leaks, {})
    earlier = places.find(tree, readers, choice.files)
    # A scoped file outlives its last rule if that rule's claim is only broken.
    agents = {reader.name for reader in choice.everyone}
    scoped = [name for name, place in earlier.items() if place.scoped_for in agents]
    wanted = outputs.files | {name: _NO_RULES for name in scoped if name not in outputs.files}
    sources, refusals = _read(tree, [*wanted], [name for name in earlier if name not in wanted])
    broken = {finding.path for finding in broken_files(catalog, tree.top)}
    planned, kept = _rewritten(sources, wanted, earlier, claims, broken, recollect)
    written = {target.name: target.new for target in planned if target.new is not None}
    findings = [*_over_budgets(wanted, settings.path), *_wrong_headers(tree.top, wanted, written)]
    findings += skipped
    if outputs.rules or verbs:
        top = outputs.routings[""]
        blocks = {name: data for name, data in written.items() if name in wanted}
        findings += outputs.findings + advice.on_layout(Texts(tree, tracking), choice, top, blocks)
    for name, old, new, notes in extras.plan(
        tree, choice, readers, active=bool(outputs.rules or verbs or broken)
    ):
        planned += [Target(name, old, new)] * (old != new)
        findings += notes
    layouts = {id(o.layout.sections): o.layout.sections for o in wanted.values()}.values()
    entries = [entry for sections in layouts for section in sections for entry in section.entries]
    lines = {entry.line: entry.claim.path for entry in entries if entry.line} | kept
    sections = _summary(outputs.files) or outputs.layout(outputs.rules).sections
    return Plan(tree.top, sections, planned, [*dict.fromkeys(findings)], refusals, lines, entries)


def broken_files(catalog: Catalog, top: str) -> list[Finding]:
    """The errors on the project's own claim files."""
    vault = os.path.join(top, ".recall", "")
    return [finding for finding in catalog.broken if finding.path.startswith(vault)]


class _Source(NamedTuple):
    """An instruction file as it is now."""

    name: str
    carries: bool
    data: bytes | None
    text: str | None
    span: markers.Block | None

    @property
    def inner(self) -> list[str]:
        return block.inner_lines(self.text, self.span)


def _read(
    tree: Tree, carriers: list[str], cleared: list[str]
) -> tuple[list[_Source], list[Finding]]:
    sources, refusals = [], []
    for name in carriers + cleared:
        path, carries, code = os.path.join(tree.top, name), name in carriers, "unreadable"
        try:
            data = tree.read(name, limits.INSTRUCTION_BYTES)
            text = None if data is None else files.decode(data, path)
            code, text = "damaged-markers", text and conflict.joined(text)
            span = markers.find(text or "", path)
        except (BadFile, StorageError) as error:
            if carries or code == "damaged-markers":
                refusals.append(_refusal(error, path, code))
            continue
        if span and span.version > markers.VERSION:
            message = f"a newer recall wrote this block (format {span.version}); upgrade recall"
            refusals.append(Finding(path, span.begin + 1, "newer-block", message, error=True))
        elif carries or span:
            sources.append(_Source(name, carries, data, text, span))
    return sources, refusals


def _rewritten(
    sources: Sequence[_Source],
    wanted: Mapping[str, Output],
    earlier: Mapping[str, Place],
    claims: Sequence[Claim],
    broken: set[str],
    recollect: Recollect,
) -> tuple[list[Target], dict[str, str]]:
    """Each file's new bytes, and the claim path of each line that stays for a broken claim."""
    outputs = {source.name: wanted.get(source.name, _NO_RULES) for source in sources}
    strangers = {s.name: _strangers(s, outputs[s.name].layout) for s in sources}
    known = _explain({line for lines in strangers.values() for line in lines}, claims, recollect)
    planned = []
    stayed: dict[str, str] = {}
    for source in sources:
        (layout, header, _), lines = outputs[source.name], strangers[source.name]
        holds_rules = source.carries and (layout.sections or layout is _NO_RULES.layout)
        kept = _of_broken_claims(lines, known, broken) if holds_rules else set()
        stayed |= {line: known[line] for line in kept & known.keys()}
        if source.text is None and header and not layout.is_empty:
            source = source._replace(text=header)
        target = _target(source, layout, kept, set(lines) - known.keys() - kept)
        template = earlier.get(source.name, Place()).header
        left = target.new if template and source.span and layout.is_empty else None
        if left and scopes.is_header(template, files.decode(left)):
            target = target._replace(new=None)
        planned.append(target)
    return planned, stayed


def _strangers(source: _Source, layout: Layout) -> list[str]:
    lines = block.strangers(source.inner, layout)
    if not lines or not source.name.startswith(f"{locations.PROJECT_VAULT}/"):
        return lines
    from recall_compiler.core import pages

    return [line for line in lines if not pages.is_generated(line)]


def _summary(outputs: Mapping[str, Output]) -> list[Section]:
    """The sections of the fullest block that has the top's budget, and of each folder's."""
    fullest: dict[str, list[Section]] = {}
    for layout, _, folder in sorted(outputs.values(), key=lambda output: output.folder):
        if folder not in fullest or _count(layout.sections) > _count(fullest[folder]):
            fullest[folder] = layout.sections
    return [
        section._replace(name=f"{folder} {section.name}".strip())
        for folder, sections in fullest.items()
        for section in sections
    ]


def _count(sections: Sequence[Section]) -> int:
    return sum(len(section.entries) for section in sections)


def _over_budgets(outputs: Mapping[str, Output], path: str) -> list[Finding]:
    """One error for each budget: that of the block which exceeds it furthest."""
    worst: dict[str, list[Finding]] = {}
    filled = [output for output in outputs.values() if output.layout.sections]
    for layout, _, folder in sorted(filled, key=lambda output: output.layout.sections[0].used):
        worst[folder] = _over_budget(layout.sections, path, folder)
    return [finding for found in worst.values() for finding in found]


def _wrong_headers(
    top: str, outputs: Mapping[str, Output], written: Mapping[str, bytes]
) -> Iterator[Finding]:
    """The frontmatter lies outside the markers, so one that the user changed is only named."""
    for name, (layout, header, _) in outputs.items():
        if header and name in written and not layout.is_empty:
            lines = files.decode(written[name], name).split("\n")
            has = {_bare(line) for line in lines[: markdown.frontmatter_end(lines)]}
            if missing := [line for line in header.splitlines() if _bare(line) not in has]:
                lacks = "is missing" if "---" in missing else f"lacks `{missing[0].strip()}`"
                fix = "mend it, or move your own text out and delete the file"
                message = f"the frontmatter {lacks}, so its rules may not load; {fix}"
                yield Finding(os.path.join(top, name), 1, "frontmatter", message, error=True)


def _bare(line: str) -> str:
    return "".join(line.replace('"', "").replace("'", "").split())


def _refusal(error: BadFile | StorageError, path: str, code: str) -> Finding:
    if isinstance(error, BadFile):
        return Finding(error.path, error.line, code, error.cause, error=True)
    return Finding(path, 1, "unreadable", str(error), error=True)


def _credentials(rules: Sequence[Claim]) -> list[Finding]:
    texts = [" | ".join((r.statement, r.why, r.title, r.subject, *r.paths)) for r in rules]
    if not credentials.kind_in(" | ".join(texts)):
        return []
    return [
        finding._replace(line=rule.line)
        for rule, text in zip(rules, texts, strict=True)
        for finding in credentials.findings(rule.path, text)[:1]
    ]


def _explain(lines: set[str], claims: Sequence[Claim], recollect: Recollect) -> dict[str, str]:
    """The claim path of each line that we wrote, trying the cheapest evidence first."""
    known = origins.of_claims(claims) if lines else {}
    unexplained = lines - known.keys()
    return known | recollect(unexplained) if unexplained else known


def _of_broken_claims(lines: list[str], known: dict[str, str], broken: set[str]) -> set[str]:
    """The old rules that may come from a file that cannot be read now."""
    if not broken:
        return set()
    folders = tuple(path + os.sep for path in broken)
    return {
        line
        for line in lines
        if line.startswith("- ")
        and (line not in known or known[line] in broken or known[line].startswith(folders))
    }


def _target(source: _Source, layout: Layout, kept: set[str], typed: set[str]) -> Target:
    shown = layout if source.carries else layout._replace(sections=[], notes=())
    text = block.rewrite(source.text, source.span, shown, kept)
    target = Target(
        source.name, source.data, None if text is None else files.encode(text, source.data)
    )
    if not typed or source.span is None:
        return target
    inner = source.inner
    first = next(index for index, line in enumerate(inner) if line in typed)
    saved = "\n".join(line for line in inner[first:] if line in typed or not line)
    return target._replace(typed=saved.rstrip() + "\n", typed_line=source.span.begin + first + 2)


def _block_line(target: Target) -> int:
    text = conflict.joined(files.decode(target.old, target.name))
    span = markers.find(text, target.name)
    return span.begin + 1 if span else 1


def _over_budget(sections: Sequence[Section], path: str, folder: str = "") -> list[Finding]:
    must = next(section for section in sections if section.name == render.MUST)
    if must.used <= must.budget:
        return []
    where, setting = (f" of {folder}", "its `must`") if folder else ("", "`budget.must`")
    message = (
        f"the must rules{where} take {must.used:,} characters at their shortest, over the budget of"
        f" {must.budget:,}; all are written, but retire some or raise {setting}"
    )
    return [Finding(path, 1, OVER_BUDGET, message, error=True)]
