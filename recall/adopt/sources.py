"""Read one instruction file: its bytes, the paths that it applies to, and its rules."""

import posixpath
import re
from typing import NamedTuple

from recall import files, limits, markdown, slips
from recall.adopt import rules
from recall.adopt.rules import Rule
from recall.errors import BadFile, Refused
from recall.finding import Finding
from recall.instructions import markers, outline
from recall.vault import draft, frontmatter

_EVERYWHERE = ("*", "**", "**/*")
_LATE_FIELDS = re.compile(
    r"\s++(?<=\n)---\s++(?:description|paths|globs|applyTo|alwaysApply|trigger):"
)
_WHOLE_PROJECT = re.compile(r"(?i)(?:agents?|claude|gemini|copilot-instructions)\b|\.\w+rules$")


class Source(NamedTuple):
    """`name` is how a claim's evidence names the file. `findings` say what was left alone.

    A rule that must never be stored is listed with no text, so that its group is not moved.
    """

    name: str
    path: str
    data: bytes
    paths: tuple[str, ...]
    rules: list[Rule]
    findings: list[Finding]


def read(path: str, name: str, folder: str = "") -> Source:
    """Read the file at `path`, whose rules hold under `folder`. Raises if it is not valid text."""
    data = files.read(path, limit=limits.IMPORT_BYTES) or b""
    text = files.decode(data, path)
    if odd := re.search(r"\0", text) or re.search(r"\r[^\r\n]", text):
        cause = "holds a NUL character; take it out" if odd[0] == "\0" else slips.CR_ALONE
        raise BadFile(path, text.count("\n", 0, odd.start()) + 1, cause)
    if _LATE_FIELDS.match(text):
        raise BadFile(path, 1, "blank lines hide its frontmatter from agents; take them out")
    markers.find(text, path)
    source = Source(name, path, data, (), [], [])
    if outline.is_generated(text):
        return _skipped(source, "generated", "another tool writes it; import that tool's source")
    if re.search(r"(?m)^<{7} ", text) and re.search(r"(?m)^>{7} ", text):
        return _skipped(source, "git-conflict", "it holds git conflict lines; resolve them")
    fields = _fields(text, path)
    always = fields.get("alwaysApply") == "true" or fields.get("trigger") == "always_on"
    globs = () if always else _globs(fields)
    on_request = not always and not globs and bool({"alwaysApply", "trigger"} & fields.keys())
    condition = " ".join(str(fields.get("description") or "").split()) if on_request else ""
    if on_request and not condition:
        return _skipped(source, "manual-rule", "it applies only when someone asks for it")
    found = rules.find(text, topical=not _WHOLE_PROJECT.match(posixpath.basename(name)))
    source = source._replace(paths=_within(folder, globs))
    for rule in found:
        rule = _with_condition(rule, condition)
        try:
            draft.check_text("rule", " | ".join((rule.text, rule.context, *rule.labels, *globs)))
            source.rules.append(rule)
        except Refused as refusal:
            cause = str(refusal).replace(", so nothing was saved", "")
            source.findings.append(Finding(path, rule.start + 1, "not-adopted", f"left: {cause}"))
            source.rules.append(rule._replace(text="", pinned=True))
    return source


def _skipped(source: Source, code: str, reason: str) -> Source:
    return source._replace(findings=[Finding(source.path, 1, code, f"passed over: {reason}")])


def _fields(text: str, path: str) -> dict[str, frontmatter.Value]:
    lines = text.split("\n")
    if not markdown.frontmatter_end(lines) or lines[0].startswith("+"):
        return {}
    return frontmatter.parse(text, path).fields


def _globs(fields: dict[str, frontmatter.Value]) -> tuple[str, ...]:
    """Claude's `paths`, Cursor's `globs` or Copilot's `applyTo`, as a list or with commas."""
    value = next((fields[key] for key in ("paths", "globs", "applyTo") if fields.get(key)), ())
    listed = re.split(r",(?![^{]*})", value) if isinstance(value, str) else value or ()
    return tuple(dict.fromkeys(glob for item in listed if (glob := item.strip(" \"'\n"))))


def _within(folder: str, globs: tuple[str, ...]) -> tuple[str, ...]:
    if any(glob in _EVERYWHERE for glob in globs):
        globs = ()
    if not folder:
        return globs
    scoped = (glob if "/" in glob else f"**/{glob}" for glob in globs)
    return tuple(f"{folder}/{glob.removeprefix('./')}" for glob in scoped) or (f"{folder}/**",)


def _with_condition(rule: Rule, condition: str) -> Rule:
    """A rule that an agent loads by its description holds only for what that describes."""
    if not condition:
        return rule
    condition = condition[0].upper() + condition[1:].rstrip(".:")
    return rule._replace(context=": ".join(filter(None, (condition, rule.context))))
