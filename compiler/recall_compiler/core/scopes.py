"""A rule's `paths` in the terms of folders and of agents' own globs. Frozen with the block."""

import re
from collections.abc import Iterable, Sequence
from zlib import crc32

_PLAIN_GLOB = r"[\w./*?+-]+"
_MOST_GLOBS = 40
_NAME_LENGTH = 40


def folder_of(paths: Sequence[str], folders: Iterable[str]) -> str:
    """The deepest of `folders`, each written `web/`, that holds all of `paths`; else nothing."""
    anchored = [glob.removeprefix("./").lstrip("/") + "/" for glob in paths]
    holding = (f for f in folders if paths and all(glob.startswith(f) for glob in anchored))
    return max(holding, key=len, default="")


def above(paths: Sequence[str]) -> list[str]:
    """Every folder that holds all of `paths`, outermost first. The top is ``."""
    parts = paths[0].removeprefix("./").strip("/").split("/") if paths else []
    folders = ("/".join(parts[: end + 1]) + "/" for end in range(len(parts)))
    return ["", *(f for f in folders if "*" not in f and folder_of(paths, [f]))]


def included(paths: Sequence[str]) -> list[str]:
    """`paths` without its `!` exclusions, which only narrow what the others select."""
    return [glob for glob in paths if not glob.startswith("!")]


def portable(paths: Sequence[str]) -> tuple[str, ...]:
    """Globs that every agent reads as we read `paths`; none if that cannot be vouched for.

    Ours match as in .gitignore: a bare name at any depth, and a folder with all below it.
    """
    found: set[str] = set()
    for glob in paths:
        head, _, rest = glob.partition("{")
        choices, closed, tail = rest.partition("}")
        for one in [head + c + tail for c in choices.split(",")] if closed else [glob]:
            if not re.fullmatch(_PLAIN_GLOB, one) or ".." in one or "---" in one:
                return ()
            found.update(_spelt_out(one))
    everywhere = found & {"**", "**/*", "**/**"}
    return () if everywhere or len(found) > _MOST_GLOBS else tuple(sorted(found))


def _spelt_out(glob: str) -> list[str]:
    parts = [part for part in glob.split("/") if part not in ("", ".")] or ["**"]
    name = "/".join(parts if "/" in glob.rstrip("/") else ["**", *parts])
    if parts[-1] == "**" or name.endswith("**/*"):
        return [name]
    if glob.endswith("/"):
        return [f"{name}/**"]
    return [name] if "." in parts[-1][1:] else [name, f"{name}/**"]


def name(globs: Sequence[str]) -> str:
    """A file name's stem that says what it can of the globs, and differs for different ones."""
    words = dict.fromkeys(re.findall("[a-z0-9]+", " ".join(globs).lower()))
    stem = "-".join(words)[:_NAME_LENGTH].rstrip("-") or "paths"
    return f"{stem}-{crc32(','.join(globs).encode()):08x}"


def header(template: str, globs: Sequence[str]) -> str:
    items = "\n".join(f'  - "{glob}"' for glob in globs)
    return template.replace("{commas}", ",".join(globs)).replace("{items}", items)


def is_header(template: str, text: str) -> bool:
    """Whether `text` is `template` with any globs in it, and nothing else."""
    pattern = re.escape(template.strip()).replace(r"\{commas\}", r"[\w./*?+,-]+")
    item = f'  - "{_PLAIN_GLOB}"'
    pattern = pattern.replace(r"\{items\}", f"{item}(?:\n{item})*")
    return bool(re.fullmatch(pattern, text.replace("\r\n", "\n").strip()))
