import json
import sys

import pytest

from support import ROOT


def bench(box, name, *args, code=0):
    return box.run(sys.executable, "-m", f"eval.bench.{name}", *args, cwd=ROOT, code=code)


def test_the_ranking_check_scores_a_set_and_fails_under_a_floor(box):
    box.write("sets/cmrc-zh/docs/a.md", "# 队列\n\n任务队列\n")
    box.write("sets/cmrc-zh/docs/b.md", "# Other\n\nText.\n")
    rows = [{"q": "任务队列", "expect": [f"docs/{name}.md"]} for name in "ab"]
    box.write("sets/cmrc-zh/queries.jsonl", "\n".join(map(json.dumps, rows)))
    args = ["--data", str(box.repo / "sets"), "--set", "cmrc-zh"]
    result = bench(box, "ranking", *args, "--min-chinese-recall", "0.5")
    assert result.out.splitlines()[1].split() == ["cmrc-zh", "0.500", "1.000", "0.500", "0.980"]
    floors = ["--min-chinese-recall", "0.51", "--min-mrr", "0.1", "--max-drop", "0.49"]
    assert bench(box, "ranking", *args, *floors, code=1).err.splitlines() == [
        "ranking: English mean has a floor for mrr, but was not measured",
        "ranking: cmrc-zh: recall 0.500 is under the floor of 0.510",
        "ranking: cmrc-zh: recall 0.500 is under the floor of 0.510",
    ]


@pytest.mark.slow
def test_every_speed_row_runs_on_a_small_generated_corpus(box, thorough):
    some = {"search", "question", "crowded", "edit", "index", "index-10x", "remember-10x"}
    some |= {"worktree", "hook-prompt", "pack-shell", "place-deliver", "turn-judged", "doctor-10x"}
    only = [] if thorough else [f"--row={name}" for name in sorted(some)]
    result = bench(box, "speed", "--files", "10", "--pairs", "1", "--heavy-pairs", "1", *only)
    rows = {line.split()[0]: line for line in result.out.splitlines()[1:]}
    assert rows.keys() >= some
    alone = {name for name, line in rows.items() if line.endswith("no baseline")}
    assert alone - {"import"} == {"index"}  # A shallow clone lacks 0.1.0.
