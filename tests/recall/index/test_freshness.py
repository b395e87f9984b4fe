"""A search is never stale, and never answers with someone else's text."""

import os
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall import search
from recall.git import repo
from support import RECALL, need, program, snapshot


def test_an_edit_that_keeps_size_and_mtime_is_seen(box, find, settle):
    note = box.write("a.md", "alpha\n")
    settle()
    assert find("alpha") == ["a.md"]
    before = note.stat()
    note.write_text("omega\n")
    os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (find("omega"), find("alpha")) == (["a.md"], [])


def test_edits_within_one_tick_of_the_clock_are_seen(box, find):
    for n in range(30):
        box.write("a.md", f"word{n:02}\n")
        assert find(f"word{n:02}") == ["a.md"]


@pytest.mark.parametrize(
    "rules", [".gitignore", "src/.gitignore", ".git/info/exclude", "../home/.config/git/ignore"]
)
def test_a_change_of_ignore_rules_is_seen(box, find, settle, rules):
    box.write("src/gen/a.md", "needle\n")
    box.write("README.md", "other\n")
    for text, expected in ((None, 1), ("gen/\n", 0), ("other/\n", 1), ("a.md\n", 0)):
        if text:
            box.write(rules, text)
        settle()
        assert len(find("needle")) == expected
    (box.repo / rules).unlink()
    assert find("needle")


def test_the_excludes_file_and_forced_adds_are_followed(box, find, settle):
    box.write("gen/a.md", "needle\n")
    box.write("README.md", "other\n")
    rules = box.write("../home/rules", "")
    steps = [
        (lambda: box.git("config", "--global", "core.excludesFile", "~/rules"), True),
        (lambda: rules.write_text("gen\n"), False),
        (lambda: box.git("add", "-f", "gen/a.md"), True),
        (lambda: box.git("rm", "-q", "--cached", "gen/a.md"), False),
    ]
    assert find("needle")
    for change, found in steps:
        change()
        settle()
        assert bool(find("needle")) == found


FOLDERS = st.sampled_from(["", "a/", "a/b/", "c/", "c/x.md/"])
STEPS = st.one_of(
    st.tuples(st.just("write"), FOLDERS, st.sampled_from(["n.md", "x.md", "code.py"])),
    st.tuples(st.just("ignore"), FOLDERS, st.sampled_from(["b/", "x.md", "x.md/", "*", "!b", ""])),
    st.tuples(st.just("remove"), FOLDERS, st.sampled_from(["", "x.md", ".gitignore"])),
    st.tuples(st.just("move"), FOLDERS, FOLDERS),
)


def apply(top, verb, folder, what):
    try:
        if verb in ("write", "ignore"):
            (top / folder).mkdir(parents=True, exist_ok=True)
            name, text = (what, "needle") if verb == "write" else (".gitignore", what)
            (top / folder / name).write_text(text)
        elif verb == "move" and folder:
            (top / folder).rename(top / what)
        elif verb == "remove" and (folder or what):
            path = top / folder / what
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    except OSError:
        pass  # The step makes no sense in the tree as it is.


def test_the_sources_are_always_those_that_git_lists(box, monkeypatch):
    monkeypatch.setattr("recall.stamps._FINE_TICK", 0)
    top = box.repo / "src"

    @settings(max_examples=15)
    @given(st.lists(STEPS, min_size=4, max_size=8))
    def check(steps):
        for step in steps:
            apply(top, *step)
            command = ["git", "ls-files", "-o", "--exclude-standard", "*.md"]
            listed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            with search.Searcher(repo.require()) as searcher:
                assert searcher.paths() == sorted(listed.split())

    check()


def test_new_memory_and_claims_are_seen(box, find, memory, settle):
    box.write("a.md", "other\n")
    writers = [
        lambda: box.write(memory() / "a.md", "needle"),
        lambda: box.claim("fact-a", "needle"),
        lambda: box.claim("fact-b", "needle", folder=".recall/facts/deep"),
        lambda: box.claim("fact-c", "needle", folder=box.global_facts),
        lambda: box.claim("fact-d", "needle", folder=box.global_facts.parent / "projects/repo"),
    ]
    for count, write in enumerate(writers):
        settle()
        assert len(find("needle")) == count
        write()
    assert len(find("needle")) == len(writers)


def test_search_writes_nothing_in_the_repo(box):
    box.write("src/a.md", "needle\n")
    box.claim("fact-a", "needle")
    box.commit()
    before = snapshot(box.repo), snapshot(box.repo / ".git"), sorted(box.repo.rglob("*"))
    for command in (["search", "needle"], ["index", "--full"], ["status"]):
        box.recall(*command)
    assert (snapshot(box.repo), snapshot(box.repo / ".git"), sorted(box.repo.rglob("*"))) == before


def test_accounts_never_see_each_others_memory(box, memory):
    box.write(memory() / "a.md", "personal\n")
    box.write(memory(".claude-work") / "a.md", "business\n")
    work = {"CLAUDE_CONFIG_DIR": str(box.home / ".claude-work")}
    for shared in ({}, {"RECALL_CONFIG_DIR": str(box.root / "indexes")}):
        box.recall("search", "personal", env=shared)
        box.recall("search", "personal", env=shared | work, code=1)
        box.recall("search", "business", env=shared | work)
        box.recall("search", "business", "--no-refresh", env=shared, code=1)


def test_another_vaults_text_never_shows(box):
    box.write("a.md", "other\n")
    vaults = {}
    for name in ("first", "second"):
        box.claim("fact-a", f"needle {name}", folder=box.root / name / "knowledge/facts/global")
        vaults[name] = {"RECALL_HOME": str(box.root / name)}
    assert "second" not in box.recall("search", "needle", env=vaults["first"]).out
    stale = box.recall("search", "needle", "firsst", "--no-refresh", env=vaults["second"], code=1)
    assert "first?" not in stale.err
    assert "first" not in box.recall("search", "needle", env=vaults["second"]).out


def test_a_refresh_for_another_vault_meanwhile_changes_no_answer(box):
    box.claim("fact-ours", "needle", folder=box.global_facts)
    box.claim("fact-theirs", "needle", folder=box.root / "other/knowledge/facts/global")
    with search.Searcher(repo.require()) as searcher:
        box.recall("index", env={"RECALL_HOME": str(box.root / "other")})
        assert [hit.claim.id for hit in searcher.search("needle").hits] == ["fact-ours"]


def test_what_one_caller_may_not_read_is_found_by_the_next(box, settle):
    box.write("a.md", "needle\n")
    box.write("b.md", "needle\n").chmod(0)
    box.write("docs/c.md", "needle\n").parent.chmod(0)
    box.claim("fact-d", "needle").chmod(0)
    settle()
    unshare = program("unshare")
    need(box.run(unshare, "--user", "true", code=None).code == 0, "user namespaces")
    denied = box.run(unshare, "--user", RECALL, "search", "needle", "--json")
    assert (len(denied.records), denied.err.count("skipping")) == (1, 3)
    allowed = box.run(unshare, "--map-root-user", RECALL, "search", "needle", "--json")
    assert (len(allowed.records), allowed.err.count("skipping")) == (4, 0)


def test_without_git_the_fixed_places_still_answer(box):
    box.write("docs/a.md", "needle\n")
    box.write("src/b.md", "needle\n")
    result = box.recall("search", "needle", "--json", env={"PATH": box.env["PATH"].split(":")[0]})
    assert [hit["path"] for hit in result.records] == ["docs/a.md"]
    assert "cannot run git" in result.err
    assert len(box.recall("search", "needle", "--json").records) == 2
