"""The benchmark's other verbs, each at its usual input and at some multiple of that."""

from __future__ import annotations

import compileall
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from recall import locations

from . import corpus
from .scenes import Scenes
from .workspace import BenchError, Sample, Workspace

Verb = Callable[[Scenes, int], Sample]
"""Runs one command, at so many times its usual input."""

_CLAIMS, _RULES, _NOTES, _TURNS, _QUERIES = 500, 300, 20, 200, 30
_WORDINGS = (
    "Keep the {} {} in a {} {}.",
    "Never run `{} {}` in the {} {}.",
    "Use `{}` for the {} {}, not `{}`.",
    "Always write a {} {} before you change the {} {}.",
    "Prefer {} over {} when a {} has a {}.",
    "A {} {} must stay under 80 {} for each {}.",
    "Run `{} {}` before committing a {} {}.",
    "Do not edit `{}/{}/**`; the {} {} writes it.",
    "We switched to {} for the {} {}; stop using {}.",
    "The {} {} goes in `{}/{}.ts`.",
)
_IMPORTED = "src/AGENTS.md"
_FIRST_RELEASE, _PACKAGES = "7a8915a", ("recall", "compiler", "adapters", "eval", "cli")
_START = f"""import sys
top = sys.argv.pop(1)
sys.path[:0] = [top, *(top + "/" + name for name in {_PACKAGES[1:]})]
import recall_cli.main
assert recall_cli.main.__file__.startswith(top)
sys.exit(recall_cli.main.main())"""


def reading(*args: str, says: str) -> Verb:
    """A command that changes no claim of the usual repo."""
    return lambda scenes, times: _run(_repo(scenes, times), *args, says=says)


def export(scenes: Scenes, times: int) -> Sample:
    space = _repo(scenes, times)
    with tempfile.TemporaryDirectory(dir=space.root) as folder:
        return _run(space, "export", "--format", "ssss", folder, says="export")


def edit(scenes: Scenes, times: int) -> Sample:
    return _undone(_repo(scenes, times), "edit", "rule-0", "--text", scenes.rule(), says="rule-0")


def forget(scenes: Scenes, times: int) -> Sample:
    return _undone(_repo(scenes, times), "forget", "--from", _IMPORTED, says="pref-")


def restore(scenes: Scenes, times: int) -> Sample:
    return _undone(_repo(scenes, times), "restore", *_ids(scenes, times, 7), says="rule-7")


def accept(scenes: Scenes, times: int) -> Sample:
    return _undone(_repo(scenes, times), "review", "accept", "rule-3", says="rule-3")


def undo(scenes: Scenes, times: int) -> Sample:
    space = _repo(scenes, times)
    space.recall("forget", "--from", _IMPORTED)
    return _run(space, "undo", says="forget")


def import_rules(scenes: Scenes, times: int, code: Path | None = None) -> Sample:
    """An import into a repo with no claims. `code` is the checkout of another release."""
    count = times * 10 * scenes.scaled(_RULES // 10)
    with scenes.scratch() as space:
        corpus.write(space.repo / "CLAUDE.md", _rule_file(count))
        space.track()
        args = ("import", "--yes", "--json")
        sample = space.python(_START, str(code), *args) if code else space.recall(*args)
        if len([*space.repo.glob(".recall/facts/*.md")]) < count:
            raise BenchError("the import left out some rules")
        return sample


def first_release_import(scenes: Scenes, turn: int) -> Sample | None:
    code = _first_release(scenes)
    return import_rules(scenes, 1, code) if code else None


def harvest(scenes: Scenes, times: int) -> Sample:
    with scenes.scratch() as space:
        _write_notes(scenes, times, space)
        return _run(space, "harvest", says="captured")


def normalize(scenes: Scenes, times: int) -> Sample:
    with scenes.scratch() as space:
        _write_notes(scenes, times, space)
        space.recall("harvest")
        return _run(space, "normalize", says="proposed")


def promote(scenes: Scenes, times: int) -> Sample:
    """One turn in ten states a rule."""
    prose, records = corpus.Prose(), []
    with scenes.scratch() as space:
        for n in range(times * 10 * scenes.scaled(_TURNS // 10)):
            said = f"From now on: {_rule(prose, n // 10)}" if n % 10 == 0 else prose.sentence()
            for role, text in (("user", said), ("assistant", prose.words(200))):
                message = {"role": role, "content": [{"type": "text", "text": text}]}
                records.append({"type": role, "cwd": str(space.repo), "message": message})
        corpus.write_records(chat := space.root / "chat.jsonl", records)
        return _run(space, "promote", str(chat), says="proposed")


def evaluate(scenes: Scenes, times: int) -> Sample:
    return _run(scenes.docs, "eval", str(_golden(scenes, times)), says="MRR")


def _run(space: Workspace, *args: str, says: str) -> Sample:
    sample = space.recall(*args)
    if says not in sample.out:
        raise BenchError(f"`recall {args[0]}` did not say `{says}`: {sample.out[:200]!r}")
    return sample


def _undone(space: Workspace, *args: str, says: str) -> Sample:
    sample = _run(space, *args, says=says)
    space.recall("undo")
    return sample


def _ids(scenes: Scenes, times: int, first: int) -> list[str]:
    return [f"rule-{n}" for n in range(first, _count(scenes, times), 100)]


def _count(scenes: Scenes, times: int) -> int:
    return times * 10 * scenes.scaled(_CLAIMS // 10)


@cache
def _repo(scenes: Scenes, times: int) -> Workspace:
    """A committed repo with its agents connected.

    Of its claims, a tenth each are imported, proposed, superseded, facts, guarded and scoped.
    There is a hand-written line for every five claims.
    """
    space, prose, count = scenes.empty(f"verbs-{times}"), corpus.Prose(), _count(scenes, times)
    for n in range(count):
        head = {
            1: "type: fact",
            2: f"modality: should\ndeny_commands: tool{n} install",
            3: f"modality: should\nstatus: proposed\nsource: codex@bench\nsupersedes: rule-{n + 1}",
            5: f"modality: should\npaths: src/p{n // 100}/**",
            7: "modality: should\nstatus: superseded",
            8: f"modality: should\nsupersedes: rule-{n - 1}",
        }.get(n % 10, f"modality: {'must' if n < 50 else 'should'}")
        text = f"{_rule(prose, n // 10 + n)}\n\n**Why:** {prose.sentence()}"
        if n % 10 != 9:
            claim = f"---\nid: rule-{n}\n{head}\ncreated: 2025-01-01\n---\n\n{text}\n"
            corpus.write(space.repo / f".recall/facts/rule-{n}.md", claim)
        corpus.write(space.repo / f"src/p{n // 100}/f{n}.py", f"value = {n}\n")
    for name in ("CLAUDE.md", _IMPORTED):
        corpus.write(space.repo / name, _rule_file(max(count // 10, len(_WORDINGS)), prose))
    corpus.write(space.repo / ".recall/config.toml", "budget.should = 8000\n")
    space.track()
    space.recall("import", "--yes", _IMPORTED)
    space.recall("install", "claude", "codex", "gemini")
    space.track()
    space.commit()
    return space


@cache
def _first_release(scenes: Scenes) -> Path | None:
    """The code of 0.1.0, if this checkout's history has it."""
    space = scenes.empty("first-release")
    archive, here = str(space.root / "code.tar"), str(Path(__file__).parents[2])
    try:
        space.run("git", "-C", here, "archive", "-o", archive, _FIRST_RELEASE, *_PACKAGES)
    except BenchError:
        return None
    shutil.unpack_archive(archive, space.repo, filter="data")
    compileall.compile_dir(space.repo, quiet=1)
    return space.repo


def _rule(prose: corpus.Prose, number: int) -> str:
    return _WORDINGS[number % len(_WORDINGS)].format(*prose.words(4).split())


def _rule_file(count: int, prose: corpus.Prose | None = None) -> str:
    prose = prose or corpus.Prose()
    headings = (f"\n## {prose.words(2)}\n\n" if n % 10 == 0 else "" for n in range(count))
    return "# Rules\n" + "".join(f"{head}- {_rule(prose, n)}\n" for n, head in enumerate(headings))


def _write_notes(scenes: Scenes, times: int, space: Workspace) -> None:
    prose = corpus.Prose()
    folder = space.home / ".claude/projects" / locations.slug(str(space.repo)) / "memory"
    for n in range(times * scenes.scaled(_NOTES)):
        corpus.write(folder / f"note-{n}.md", _rule_file(5, prose))


@cache
def _golden(scenes: Scenes, times: int) -> Path:
    scenes.docs.recall("index")
    expect = [corpus.documents(scenes.docs.repo)[0].relative_to(scenes.docs.repo).as_posix()]
    queries = (f"{scenes.question(n)} {n}" for n in range(times * scenes.scaled(_QUERIES)))
    path = scenes.docs.root / f"golden-{times}.jsonl"
    rows = [{"q": query, "expect": expect, "added": "2025-01-01"} for query in queries]
    corpus.write_records(path, rows)
    return path
