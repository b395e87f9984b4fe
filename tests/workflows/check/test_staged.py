"""git's index as a tree."""

import os

import pytest

from recall.git import repo
from recall.git.staged import StagedTree


def tree(folder):
    return StagedTree(repo.require(str(folder)))


def test_reads_the_staged_bytes_and_not_the_working_copy(box):
    contents = {"a.md": b"one\n", "d/b\tc\n.md": b"\0\xff\n\n", "d/e/empty": b"", "dd": b"x"}
    for name, data in contents.items():
        box.write(name, data)
    box.git("add", "-A")
    box.write("a.md", "two\n")
    (box.repo / "dd").unlink()
    box.write("d/untracked.md", "new")
    staged = tree(box.repo)
    staged.prefetch(contents)
    assert {name: staged.read(name) for name in contents} == contents
    assert (staged.read("d/untracked.md"), staged.read("d")) == (None, None)
    assert staged.under("d") == list(contents)[1:3]


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_an_intent_to_add_is_no_file_but_an_empty_file_is(box, hashing):
    top = box.root / hashing
    box.git("init", "-q", f"--object-format={hashing}", str(top))
    box.git("add", box.write(top / "d/empty.md", ""), cwd=top)
    box.git("add", "-N", box.write(top / "d/later.md", "text"), cwd=top)
    staged = tree(top)
    assert (staged.read("d/later.md"), staged.read("d/empty.md")) == (None, b"")
    assert staged.under("d") == ["d/empty.md"]


def test_a_link_is_a_link_as_staged(box):
    box.write("real.md", "real")
    (box.repo / "link.md").symlink_to("real.md")
    box.git("add", "-A")
    (box.repo / "link.md").unlink()
    staged = tree(box.repo)
    assert (staged.link("link.md"), staged.read("link.md")) == ("real.md", None)
    assert staged.link("real.md") is None


def test_an_index_inherited_from_another_repository_is_ignored(box, monkeypatch):
    box.write("a.md", "ours")
    box.commit()
    linked = box.root / "linked"
    box.git("worktree", "add", "-q", str(linked))
    other = box.new_repo("other")
    box.write(other / "a.md", "theirs")
    box.git("add", "-A", cwd=other)
    indexes = [top / ".git/index" for top in (box.repo, other)]
    before = [path.read_bytes() for path in indexes]

    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert tree(linked).read("a.md") == b"ours"
    monkeypatch.setenv("GIT_INDEX_FILE", str(indexes[1]))
    assert tree(box.repo).read("a.md") == b"ours"
    monkeypatch.setenv("GIT_INDEX_FILE", str(box.write(box.root / "scratch", before[1])))
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    assert tree(box.repo).read("a.md") == b"ours"
    assert [path.read_bytes() for path in indexes] == before


def test_an_index_that_a_tool_keeps_elsewhere_is_honoured(box, monkeypatch):
    box.write("a.md", "text")
    monkeypatch.setenv("GIT_INDEX_FILE", str(box.root / "scratch"))
    box.git("add", "-A", env=dict(os.environ))
    assert tree(box.repo).read("a.md") == b"text"
