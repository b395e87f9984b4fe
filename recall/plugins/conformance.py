"""Whether a plugin's claim keeps to SCHEMA.md, and exports as a valid SSSS memory node."""

import re
from collections.abc import Iterator

import yaml

from recall import credentials, files, limits
from recall.adopt import ssss
from recall.errors import BadFile
from recall.finding import Finding
from recall.vault import claimfile, frontmatter
from recall.vault.claim import ID_PREFIXES, MODALITIES, PRIORITIES, PROJECT, Claim

_SLUG = r"[a-z0-9]+(-[a-z0-9]+)*"
_ANY_TIME = "2000-01-01T00:00:00Z"
_REQUIRED = """type schema_version slug category title description timestamp status confidence
importance modality sentiment_polarity subject predicate object""".split()
_VALUES = {
    "type": ["memory"],
    "category": (
        "invariants preferences anti-patterns patterns decisions concepts facts lore".split()
    ),
    "status": ["active", "draft", "superseded", "deprecated"],
    "modality": [*MODALITIES, "descriptive", "preference"],
    "sentiment_polarity": ["directive_must", "directive_must_not", "descriptive", "preference"],
    "priority": PRIORITIES,
}
_RANGES = {"confidence": (0, 1), "importance": (1, 5), "schema_version": (2, 2)}


def check(data: bytes, path: str) -> tuple[Claim | None, list[Finding]]:
    """The claim, if it can be read, and its faults. What is a warning in a vault is one here."""
    try:
        if len(data) > limits.CLAIM_BYTES:
            raise limits.too_large(path, limits.CLAIM_BYTES)
        claim, found = claimfile.parse(data, path, PROJECT, PROJECT)
    except BadFile as error:
        return None, [Finding(path, error.line, "bad-claim", error.cause, error=True)]
    found += credentials.findings(path, files.decode(data, path))
    if not re.fullmatch(f"({'|'.join(ID_PREFIXES.values())})-{_SLUG}", claim.id):
        prefixes = ", ".join(f"`{prefix}-`" for prefix in ID_PREFIXES.values())
        found.append(Finding(path, 1, "bad-claim", f"its id must be kebab-case behind {prefixes}"))
    node = ssss.node(claim, claim.id, claimfile.details(data, path), _ANY_TIME)
    found += [Finding(path, 1, "bad-ssss", f"as SSSS, {cause}") for cause in node_faults(node)]
    return claim, [finding._replace(error=True) for finding in found]


def node_faults(text: str) -> Iterator[str]:
    """The node is read back as another tool would read it: by YAML's own types."""
    try:
        fields = yaml.safe_load(frontmatter.parse(text, "").head)
    except (BadFile, yaml.YAMLError, ValueError):
        yield "its frontmatter does not parse"
        return
    yield from (f"`{key}` is missing" for key in _REQUIRED if fields.get(key) in (None, ""))
    for key, value in fields.items():
        if key in _VALUES and value not in _VALUES[key]:
            yield f"`{key}` is not one of {', '.join(_VALUES[key])}"
        elif key in _RANGES:
            low, high = _RANGES[key]
            if type(value) not in (int, float) or not low <= value <= high:
                yield f"`{key}` is not a number from {low} to {high}"
        elif key == "slug" and not re.fullmatch(_SLUG, str(value)):
            yield "`slug` is not kebab-case"
