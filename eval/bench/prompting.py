"""Run the prompt hook on model-labelled prompts, and print how often it is right.

Example: python -m eval.bench.prompting --misses tuning

With --beside, the rules of real instruction files crowd the vault. No compiled file holds them,
so that each can come up, as a condensed rule can.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from recall.instructions import passages

from . import corpus
from .workspace import BenchError, Workspace

HALVES, IMPORTED = ("tuning", "held-out"), "imported"
RIGHT_TARGET, SILENT_TARGET = 0.85, 0.90
CROWD_SIZE = 192

_RULE_WORDS = range(6, 121)
_NO_RULE = re.compile(r"[|<]|[-*] `[^`]*` ?[-:(—]")
"""A table, markup, or an entry in a list of options or files."""


@dataclass(frozen=True)
class Outcome:
    """`wanted` is empty for an unrelated prompt."""

    prompt: str
    wanted: list[str]
    given: list[str]

    @property
    def right(self) -> bool:
        return bool(set(self.wanted) & set(self.given)) if self.wanted else not self.given


class Rule(NamedTuple):
    statement: str
    headings: tuple[str, ...]
    is_item: bool

    def matches(self, pattern: str) -> bool:
        return bool(re.search(pattern, "\n".join((*self.headings, self.statement))))


def rules_in(folder: Path) -> list[Rule]:
    """The list items and paragraphs of each `PROJECT/FILE.txt`, without the code below them."""
    found = {}
    for path in sorted(folder.glob("*/*.txt")):
        parts = passages.split(path.read_text("utf-8")) if path.name != "LICENSE.txt" else []
        for part in parts:
            text = " ".join(part.text.partition("```")[0].split())
            above = (parts[at].text for at in part.parents)
            headings = tuple(line.strip("# \n") for line in above if line.startswith("#"))
            if part.key and len(text.split()) in _RULE_WORDS and not _NO_RULE.match(text):
                found[text] = Rule(re.sub(r"^[-*+] ", "", text), headings, text[:2] in ("- ", "* "))
    return list(found.values())


def crowd_of(rules: list[Rule]) -> list[Rule]:
    """One rule for each prompt of the imported half, and then list items in their hashes' order."""
    rules = sorted(rules, key=lambda rule: sha256(rule.statement.encode()).digest())
    wanted = [
        rules[_matching(pattern, rules)[0]] for pattern in _labels(IMPORTED)["related"].values()
    ]
    return list(dict.fromkeys([*wanted, *(rule for rule in rules if rule.is_item)]))[:CROWD_SIZE]


def measure(half: str, root: Path, crowd: list[Rule]) -> list[Outcome]:
    """The claims have no title, subject or telling id. Those of the crowd have topics."""
    data, space, names = _labels(half), Workspace(root / half), {}
    facts = space.repo / ".recall/facts"
    for number, (name, text) in enumerate(data.get("claims", {}).items()):
        body = text.replace(" | ", "\n\n**Why:** ")
        corpus.write(facts / f"fact-{number}.md", f"---\ntype: fact\n---\n{body}")
        names[f"fact-{number}"] = name
    for number, rule in enumerate(crowd):
        fields = f"type: fact\ntopics: {json.dumps(rule.headings, ensure_ascii=False)}"
        corpus.write(facts / f"rule-{number}.md", f"---\n{fields}\n---\n{rule.statement}")
    prompts = {**data["related"], **{prompt: [] for prompt in data["unrelated"]}}
    return [
        Outcome(
            prompt,
            [f"rule-{n}" for n in _matching(wanted, crowd)] if isinstance(wanted, str) else wanted,
            [names.get(name, name) for name in _brought_up(space, prompt)],
        )
        for prompt, wanted in prompts.items()
    ]


def _labels(half: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).with_name("prompts") / f"{half}.toml").read_text("utf-8"))


def _matching(pattern: str, rules: list[Rule]) -> list[int]:
    if found := [number for number, rule in enumerate(rules) if rule.matches(pattern)]:
        return found
    raise BenchError(f"no rule matches `{pattern}`; these prompts are for other files")


def shares(outcomes: list[Outcome]) -> tuple[float, float]:
    """Of related prompts, those with a right claim; of the rest, those met with silence."""
    related = [outcome.right for outcome in outcomes if outcome.wanted]
    others = [outcome.right for outcome in outcomes if not outcome.wanted]
    return sum(related) / len(related), sum(others) / len(others)


def _brought_up(space: Workspace, prompt: str) -> list[str]:
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
    answer = space.recall("hook", "--agent", "claude", stdin=event).out
    text = json.loads(answer)["hookSpecificOutput"]["additionalContext"] if answer else ""
    return re.findall(r"(?m)([\w-]+)\]$", text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m eval.bench.prompting", description=__doc__)
    parser.add_argument("half", nargs="?", choices=(*HALVES, IMPORTED), help="default: all")
    parser.add_argument("--beside", type=Path, metavar="FOLDER", help="holds PROJECT/FILE.txt")
    parser.add_argument("--misses", action="store_true", help="list the prompts that went wrong")
    options, missed = parser.parse_args(), False
    if options.half == IMPORTED and not options.beside:
        parser.error(f"`{IMPORTED}` needs --beside")
    print(f"{'half':10}{'prompts':>8}{'right claim':>13}{'silent':>8}{'claims an answer':>18}")
    with tempfile.TemporaryDirectory(prefix="recall-bench-") as folder:
        root = Path(folder).resolve()
        crowd = crowd_of(rules_in(options.beside)) if options.beside else []
        for half in [options.half] if options.half else [*HALVES, *[IMPORTED] * bool(crowd)]:
            outcomes = measure(half, root, crowd)
            right, silent = shares(outcomes)
            sizes = [len(outcome.given) for outcome in outcomes if outcome.given]
            mean = sum(sizes) / max(1, len(sizes))
            print(f"{half:10}{len(outcomes):8}{right:13.1%}{silent:8.1%}{mean:18.2f}")
            for outcome in outcomes if options.misses else ():
                if not outcome.right:
                    print(f"  {outcome.prompt!r}: wanted {outcome.wanted}, got {outcome.given}")
            missed |= right < RIGHT_TARGET or silent < SILENT_TARGET
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
