"""Replay real commits as Claude Code conversations, and score which rules arrived.

Example: python -m eval.bench.delivery --data FOLDER hooks move

FOLDER has `chatter.jsonl`, and for each repo `tasks.jsonl` and its instruction files under
`files/`, each with `.txt` appended. The client is imitated here apart from recall's own model of
it, so that a mistake in that model cannot hide. Only the events that `install` registers are sent.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from recall import globs

from .workspace import BenchError, Workspace, cache_bytecode

ARMS = ("own", "hooks", "import", "move")
DELIVERED, AT_START, IN_ALL, SILENT = 0.94, 22_000, 28_000, 0.9
IMPORT_GROWTH, IMPORT_LOSS = 1.15, 0.01

_IMPORT_FLAGS = {"import": (), "move": ("--move",)}
_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")


@dataclass(frozen=True)
class Score:
    delivered: float
    at_start: float
    in_all: float
    silent: float


class Conversation:
    """What reaches the agent: from the files that Claude Code loads, and from the hooks."""

    def __init__(self, space: Workspace, session: str, *, hooked: bool) -> None:
        self._space, self._session, self._hooked = space, session, hooked
        self._loaded: set[Path] = set()
        self.text = ""

    def hook(self, event: str, **fields: object) -> None:
        sent = json.dumps({"session_id": self._session, "hook_event_name": event, **fields})
        if self._hooked and (out := self._space.recall("hook", "--agent=claude", stdin=sent).out):
            self.text += json.loads(out)["hookSpecificOutput"].get("additionalContext", "")

    def load(self, path: str = "") -> None:
        """The files that come with reading `path`, or with the start."""
        top = self._space.repo
        hidden = any((top / name).exists() for name in _CLAUDE_FILES)
        for folder in reversed(Path(path or "start").parents):
            for name in _CLAUDE_FILES if hidden else (*_CLAUDE_FILES, "AGENTS.md"):
                self._load(top / folder / name)
        for rule in sorted(top.glob(".claude/rules/**/*.md")):
            head = re.match(r"(?s)---\n.*?^paths:(.*?)^(?:---|\w)", rule.read_text("utf-8"), re.M)
            listed = re.findall(r"[^\s,\[\]\"']{2,}", head[1]) if head else []
            if not listed or (path and globs.selects(listed, path)):
                self._load(rule)

    def _load(self, file: Path) -> None:
        real = file.resolve()
        if real in self._loaded or not real.is_file() or not real.is_relative_to(self._space.repo):
            return
        self._loaded.add(real)
        text = re.sub(r"(?ms)\A---\n.*?\n---\n|^<!--.*?-->\n?", "", real.read_text("utf-8"))
        self.text += text
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text)
        for name in re.findall(r"(?<!\S)@([\w./-]*\w)", prose):
            self._load(real.parent / name)


def measure(source: Path, arm: str, chatter: list[str], root: Path) -> Score:
    space = _repo(source, arm, root / f"{source.name}-{arm}")
    arrived, at_start, in_all, silent = [], [], [], []
    for task in _records(source / "tasks.jsonl"):
        talk = Conversation(space, task["commit"], hooked=arm != "own")
        talk.hook("SessionStart", source="startup")
        talk.load()
        at_start.append(len(talk.text))
        talk.hook("UserPromptSubmit", prompt=task["prompt"])
        for edit in task["edits"]:
            read = {"file_path": str(space.repo / edit["path"])}
            talk.hook("PreToolUse", tool_name="Read", tool_input=read)
            talk.load(edit["path"])
            talk.hook(
                "PreToolUse", tool_name="Edit", tool_input=read | {"new_string": edit["added"]}
            )
        in_all.append(len(talk.text))
        arrived += [_squashed(rule["quote"]) in _squashed(talk.text) for rule in task["rules"]]
    # Chatter comes in a conversation that has started, as only then is there text left to offer.
    talk = Conversation(space, "chatter", hooked=arm != "own")
    talk.hook("SessionStart", source="startup")
    for prompt in chatter:
        talk.text = ""
        talk.hook("UserPromptSubmit", prompt=prompt)
        silent.append(not talk.text)
    if changed := space.run("git", "diff", "--name-only").out:
        raise BenchError(f"the hooks changed {changed}")
    return Score(mean(arrived), mean(at_start), mean(in_all), mean(silent))


def misses(arm: str, score: Score, hooks: Score | None) -> bool:
    if arm == "hooks":
        least = Score(DELIVERED, AT_START, IN_ALL, SILENT)
    elif arm in _IMPORT_FLAGS and hooks:
        sizes = (IMPORT_GROWTH * hooks.at_start, IMPORT_GROWTH * hooks.in_all)
        least = Score(hooks.delivered - IMPORT_LOSS, *sizes, SILENT)
    else:
        return False
    too_much = score.at_start > least.at_start or score.in_all > least.in_all
    return too_much or score.delivered < least.delivered or score.silent < least.silent


def _repo(source: Path, arm: str, root: Path) -> Workspace:
    space = Workspace(root)
    for file in (source / "files").rglob("*.txt"):
        target = space.repo / file.relative_to(source / "files").with_suffix("")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    if (links := source / "links.json").exists():
        for name, to in json.loads(links.read_text("utf-8")).items():
            (space.repo / name).symlink_to(to)
    space.track()
    if arm in _IMPORT_FLAGS:
        space.recall("import", "--yes", *_IMPORT_FLAGS[arm])
        space.track()
    return space


def _records(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def _squashed(text: str) -> str:
    return re.sub(r"[\s`\\]+", "", text).lower()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m eval.bench.delivery", description=__doc__)
    parser.add_argument("arms", nargs="*", metavar="ARM", help=f"default: {', '.join(ARMS)}")
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    options = parser.parse_args()
    sources = sorted(path.parent for path in options.data.resolve().glob("*/tasks.jsonl"))
    if not sources or not set(options.arms) <= set(ARMS):
        parser.error(f"give a folder with REPO/tasks.jsonl, and arms among {', '.join(ARMS)}")
    chatter = [record["prompt"] for record in _records(options.data / "chatter.jsonl")]
    means: dict[str, Score] = {}
    print(f"{'arm':8}{'repo':16}{'delivered':>10}{'at start':>10}{'in all':>10}{'silent':>8}")
    with (
        tempfile.TemporaryDirectory(prefix="recall-bench-") as folder,
        ThreadPoolExecutor(2) as pool,
    ):
        root = Path(folder).resolve()
        cache_bytecode(Workspace(root / "warm"))
        for arm in options.arms or ARMS:
            jobs = {s.name: pool.submit(measure, s, arm, chatter, root) for s in sources}
            scores = {name: job.result() for name, job in jobs.items()}
            columns = zip(*(vars(score).values() for score in scores.values()), strict=True)
            means[arm] = Score(*map(mean, columns))
            for name, s in (scores | {"mean": means[arm]}).items():
                sizes = f"{s.at_start:10,.0f}{s.in_all:10,.0f}"
                print(f"{arm:8}{name:16}{s.delivered:10.1%}{sizes}{s.silent:8.0%}", flush=True)
    missed = [arm for arm, score in means.items() if misses(arm, score, means.get("hooks"))]
    print(f"Targets missed: {', '.join(missed) or 'none'}")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
