"""The scripts of a package.json and the targets of a Makefile, each with what it runs."""

import json
import re

from recall import files
from recall.lint.mentions import SCRIPT, TARGET

NAMES = {SCRIPT: ("package.json",), TARGET: ("Makefile", "GNUmakefile", "makefile")}
ANY = "*"
"""Among the names where a manifest may define more than can be read from it."""

_RULE = r"(?m)^([^\s#:=][^#:=\n]*?)[ \t]*&?::?(?![:=])(.*(?:\n\t.*)*)"


def is_manifest(kind: str, name: str) -> bool:
    base = name.rpartition("/")[2]
    return base in NAMES[kind] or (kind == TARGET and bool(re.search(r"\.mk$|^Makefile\.", base)))


def defined(kind: str, data: bytes) -> dict[str, str]:
    text = files.decode(data, lenient=True)
    return _scripts(text) if kind == SCRIPT else _targets(text)


def has(names: dict[str, str], name: str) -> bool:
    """Whether `name` is among them, or fits a pattern rule."""
    patterns = (pattern.partition("%") for pattern in names if "%" in pattern)
    return name in names or any(name.startswith(a) and name.endswith(b) for a, _, b in patterns)


def _scripts(text: str) -> dict[str, str]:
    try:
        scripts = json.loads(text or "{}").get("scripts", {})
        return {name: str(command) for name, command in scripts.items()}
    except (ValueError, AttributeError, RecursionError):
        return {"%": ""}  # Half edited: any script may be there.


def _targets(text: str) -> dict[str, str]:
    text = text.replace("\r", "").replace("\\\n", " ")
    found = {ANY: ""} if re.search(r"(?m)^[-s]?include |^\$\(", text) else {}
    for names, rest in re.findall(_RULE, text):
        recipe = " ".join(re.sub("#.*", "", rest).split())
        for name in names.split():
            found[name] = found.get(name, "") + recipe
    return found
