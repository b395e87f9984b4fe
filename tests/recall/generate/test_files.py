"""What `recall generate` does to the files at `--out`."""

import os
from pathlib import Path

import pytest

from recall.errors import Refused
from recall.generate import stamped
from support import snapshot

DESIGN = Path(__file__).with_name("DESIGN.md")


def ours(body):
    return stamped.stamp(f"# {stamped.NOTICE}\n{body}\n")


def test_our_own_file_is_updated_even_after_a_checkout_with_crlf(box):
    assert stamped.write({"a/b.py": ours("one")}) == {"a/b.py": "created"}
    box.write("a/b.py", ours("one").replace("\n", "\r\n"))
    assert stamped.write({"a/b.py": ours("one")}) == {"a/b.py": "unchanged"}
    assert stamped.write({"a/b.py": ours("two")}, check=True) == {"a/b.py": "stale"}
    assert stamped.write({"a/b.py": ours("two")}) == {"a/b.py": "updated"}
    assert box.read("a/b.py") == ours("two")


@pytest.mark.parametrize(
    ("old", "complaint"),
    [("mine\n", "was not generated"), (ours("one") + "mine\n", "was edited")],
)
def test_one_file_of_the_users_stops_every_write_until_forced(box, old, complaint):
    box.write("second", old)
    texts = {"first": ours("1"), "second": ours("2")}
    with pytest.raises(Refused, match=f"second {complaint}.*--force"):
        stamped.write(texts)
    assert snapshot(box.repo) == {"second": old.encode()}
    assert stamped.write(texts, force=True) == {"first": "created", "second": "updated"}


@pytest.mark.slow
def test_the_same_input_gives_the_same_bytes_wherever_it_lies(box, pets_spec):
    for seed in "12":
        box.write(f"in{seed}/api{seed}.yaml", pets_spec.read_bytes())
        box.write(f"in{seed}/{seed}.md", DESIGN.read_bytes())
        env = {"PYTHONHASHSEED": seed}
        box.recall("generate", "cli", f"in{seed}/api{seed}.yaml", "--out", f"{seed}/x.py", env=env)
        box.recall("generate", "ui", f"in{seed}/{seed}.md", "--web", "--out", seed, env=env)
    assert snapshot(box.repo / "1") == snapshot(box.repo / "2") != {}
    assert os.access("1/x.py", os.X_OK)


def test_check_json_warnings_and_refusals(box):
    box.write(
        "DESIGN.md", "---\ncomponents:\n  card: {textColor: red, backgroundColor: red}\n---\n"
    )
    ui = ("generate", "ui", "DESIGN.md", "--react", "--out", "ui")
    assert "missing ui/tokens.css" in box.recall(*ui, "--check", code=1).out
    assert list(snapshot(box.repo)) == ["DESIGN.md"]
    result = box.recall(*ui, "--json")
    assert [each["kind"] for each in result.records] == ["file"] * 3 + ["component", "warning"]
    assert "DESIGN.md:3: warning: `card` has a text contrast of 1.00:1" in result.err
    box.recall(*ui, "--check")
    before = snapshot(box.repo / "ui")
    box.write("DESIGN.md", "---\ncomponents:\n  card: {textColor: '{colors.gone}'}\n---\n")
    assert "{colors.gone}" in box.recall(*ui, code=65).err
    assert snapshot(box.repo / "ui") == before
    assert "--web or --react" in box.recall("generate", "ui", "--out", "ui", code=64).err


def test_not_even_force_overwrites_the_input(box, pets_spec):
    box.write("api.yaml", pets_spec.read_bytes())
    box.recall("generate", "cli", "api.yaml", "--out", "./api.yaml", "--force", code=65)
    assert (box.repo / "api.yaml").read_bytes() == pets_spec.read_bytes()
