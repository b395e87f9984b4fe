"""Score how a change of mind is noticed: related claims, conflicts, and lasting corrections.

Example: python -m eval.bench.changes --data FOLDER

FOLDER has `rules/changes.jsonl`, `rules/corrections.jsonl`, `instruction-files/REPO/*.txt` and
`delivery/REPO/tasks.jsonl`. Each new rule is weighed against all the old ones and 200 real rules.
"""

import argparse
import json
import random
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

from recall import related
from recall.english.corrections import is_lasting
from recall.vault import conflicts, draft
from recall.vault.claim import HUMAN, Claim

REAL_RULES = 200


class Share(NamedTuple):
    """`wrong` are the inputs that lower the score. The share must lie within `least` and `most`."""

    name: str
    part: int
    whole: int
    wrong: list[str]
    least: float = 0
    most: float = 1

    @property
    def met(self) -> bool:
        return self.least <= self.part / self.whole <= self.most


def measure(data: Path) -> list[Share]:
    pairs = _records(data / "rules/changes.jsonl")
    real = [_claim(text) for text in _real_rules(data)]
    vault = [*(_claim(pair["old"]) for pair in pairs), *real]
    shown, called, stray = {}, {}, {}
    for pair, old in zip(pairs, vault, strict=False):
        new = _claim(pair["new"])
        doubts = [found.other for found in conflicts.probable(new, vault)]
        if pair["label"] == "replaces":
            shown[pair["new"]] = old in related.claims(new, vault, doubts)
        else:
            called[pair["new"]] = bool(doubts)
        stray[pair["new"]] = bool(related.claims(new, real))
    prompts = _records(data / "rules/corrections.jsonl")
    lasting, passing = (
        {each["prompt"]: is_lasting(each["prompt"]) for each in prompts if each["lasting"] == label}
        for label in (True, False)
    )
    tasks = [task for path in data.glob("delivery/*/tasks.jsonl") for task in _records(path)]
    commits = {task["prompt"]: is_lasting(task["prompt"]) for task in tasks}
    return [
        _share("replaced claims shown", shown, least=34 / 40),
        _share("compatible rules called a conflict", called, most=1 / 30),
        _share("rules with a related claim among the real ones alone", stray),
        _share("lasting prompts noticed", lasting, least=26 / 35),
        _share("other prompts taken as lasting", passing, most=5 / 45),
        _share("commit prompts taken as lasting", commits, most=1 / 10),
    ]


def _share(name: str, answers: dict[str, bool], least: float = 0, most: float = 1) -> Share:
    judged = answers if (least, most) != (0, 1) else {}
    wrong = [text for text, answer in judged.items() if answer != bool(least)]
    return Share(name, sum(answers.values()), len(answers), wrong, least, most)


def _real_rules(data: Path) -> list[str]:
    paths = sorted(p for p in data.glob("instruction-files/*/*.txt") if "LICENSE" not in p.name)
    texts = (path.read_text(encoding="utf-8") for path in paths)
    items = {item for text in texts for item in re.findall(r"(?m)^[-*] (.{25,300})$", text)}
    return random.Random(0).sample(sorted(items), REAL_RULES)


def _claim(text: str) -> Claim:
    return draft.to_claim(draft.Draft(text), HUMAN, "", ())


def _records(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--wrong", action="store_true", help="also print what was judged wrongly")
    options = parser.parse_args()
    if not (options.data / "rules/changes.jsonl").is_file():
        parser.error("give a folder with rules/changes.jsonl")
    shares = measure(options.data)
    for share in shares:
        print(f"{share.part:4} of {share.whole:<4}{share.name}{'' if share.met else ': MISSED'}")
        for text in share.wrong if options.wrong else ():
            print(f"{'':12}{text[:150]!r}")
    return int(not all(share.met for share in shares))


if __name__ == "__main__":
    sys.exit(main())
