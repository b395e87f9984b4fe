"""`import --move` on real instruction files."""

import re

from recall.instructions import markers


def filled(text):
    return [line.rstrip() for line in text.split("\n") if line.strip()]


def test_every_line_stays_in_its_file_and_in_its_order(box, shared):
    data = shared / "data/instruction-files"
    rows = re.findall(
        r"(?m)^\| (\S+\.txt) \| \S+ \| \w+ \| (\S+) \|", (data / "SOURCES.md").read_text()
    )
    assert len(rows) >= 15
    moved = 0
    for project in sorted({name.partition("/")[0] for name, _ in rows}):
        repo = box.new_repo(project)
        placed = {name: path for name, path in rows if name.startswith(f"{project}/")}
        for name, path in placed.items():
            box.write(repo / path, (data / name).read_bytes())
        box.commit(cwd=repo)
        records = box.recall("import", "--move", "--json", cwd=repo).records
        moved += sum(record["rules"] for record in records if record["kind"] == "move")
        for name, path in placed.items():
            after = markers.without_block(box.read(repo / path))
            assert filled(after) == filled((data / name).read_text()), name
        again = box.recall("import", "--move", "--json", cwd=repo).records
        assert [r for r in again if r["kind"] == "move" or r.get("action") == "added"] == []
        box.recall("compile", "--check", cwd=repo)
    assert moved >= 30
