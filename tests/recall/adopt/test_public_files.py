"""`import --move` on real instruction files."""

import re
import tomllib
from pathlib import Path

from recall.instructions import markers

LABELS = tomllib.loads((Path(__file__).parent / "rule_lines.toml").read_text())


def words(text):
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?m)^\s*\d+[.)] ", "", text).lower()))


def test_no_sentence_is_lost_and_most_labelled_rules_are_adopted(box, shared):
    data = shared / "data/instruction-files"
    rows = re.findall(
        r"(?m)^\| (\S+\.txt) \| \S+ \| \w+ \| (\S+) \|", (data / "SOURCES.md").read_text()
    )
    assert len(rows) >= 15
    adopted = 0
    for project in sorted({name.partition("/")[0] for name, _ in rows}):
        repo = box.new_repo(project)
        placed = {name: path for name, path in rows if name.startswith(f"{project}/")}
        for name, path in placed.items():
            box.write(repo / path, (data / name).read_bytes())
        box.commit(cwd=repo)
        records = box.recall("import", "--move", "--json", cwd=repo).records
        claims = [record for record in records if record["kind"] == "claim"]
        stored = [words(path.read_text()) for path in repo.glob(".recall/facts/*.md")]
        for name, path in placed.items():
            before, left = (data / name).read_text(), markers.without_block(box.read(repo / path))
            for sentence in map(words, re.split(r"(?<=[^\d][.!?]) |\n", before)):
                assert any(sentence in text for text in (words(left), *stored)), (name, sentence)
            said = [words(c["statement"]) for c in claims if f"{path}:" in " ".join(c["sources"])]
            lines = [words(before.split("\n")[number - 1]) for number in LABELS.get(name, ())]
            adopted += sum(any(line in statement for statement in said) for line in lines)
        again = box.recall("import", "--move", "--json", cwd=repo).records
        assert [r for r in again if r["kind"] == "move" or r.get("action") == "added"] == []
        box.recall("compile", "--check", cwd=repo)
    labelled = sum(map(len, LABELS.values()))
    print(f"adopted {adopted} of {labelled}")
    assert labelled >= 150
    assert adopted >= 0.8 * labelled
