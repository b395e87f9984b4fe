"""Which files are searched, and how their text is read."""

import json
import os

import pytest

from recall import search
from recall.git import repo
from recall.index import sources


def kinds():
    return {h.path: h.kind for h in search.search(repo.require(), "needle", limit=99).hits}


def place(query):
    hit = search.search(repo.require(), query).hits[0]
    return hit.path, hit.line, hit.heading


def test_each_place_has_its_kind(box, memory, monkeypatch):
    monkeypatch.setenv("RECALL_EXTRA_GLOBS", "notes/**/*.txt:docs/x*.md")
    expected = {
        "notes/a/b/log.txt": "extra",
        "docs/xtra.md": "extra",
        "docs/findings/deep/a.jsonl": "findings",
        ".codex/findings/a.txt": "findings",
        ".claude/handoffs/a.md": "handoffs",
        ".todos/pending/a.md": "todos",
        ".todos/completed/a.MD": "todos",
        "README.md": "docs",
        **{f"docs/d/a.{end}": "docs" for end in ("md", "mdx", "rst", "adoc", "txt")},
    }
    box.write(".gitignore", "*\n")
    for name in (*expected, memory() / "note.md", memory() / "MEMORY.md"):
        box.write(name, "needle\n")
    expected[f"~/{memory().relative_to(box.home)}/note.md"] = "memory"
    assert kinds() == expected


def test_what_is_skipped(box):
    box.write("src/deep/kept.md", "needle\n")
    box.write(".gitignore", "build/\n*.draft.md\n")
    box.new_repo("repo/vendor")
    for name in (
        *("build/a.md", "src/a.draft.md", "src/a.txt", "docs/a.jsonl", "vendor/a.md"),
        *("docs/node_modules/a.md", "docs/.cache/a.md", ".claude/worktrees/w/a.md"),
        *(
            ".todos/pending/TODO.md",
            ".todos/TODO.md",
            ".recall/inbox/a.md",
            "../outside/a.md",
            "~/a.md",
        ),
    ):
        box.write(name, "needle\n")
    (box.repo / "docs/link.md").symlink_to(box.root / "outside/a.md")
    (box.repo / "docs/linked").symlink_to(box.root / "outside")
    os.mkfifo(box.repo / "docs/pipe.md")
    assert kinds() == {"src/deep/kept.md": "docs"}


def test_prose_is_searched_in_any_folder(box):
    new = ["apps/site/docs/a.mdx", "src/a.rst", "src/a.adoc", ".cursorrules", ".github/a.md"]
    new += [".agents/skills/x/SKILL.md", "web/.cursor/rules/a.mdc"]
    tracked = [".changeset/a.md", "web/.kiro/steering/a.MDX", "docs/.theme/a.md"]
    never = [".recall/inbox/a.md", "web/.recall/facts/a.md", ".gemini/worktrees/w/a.md"]
    box.write(".gitignore", ".cursor/plans/\n")
    for name in (*new, *tracked, *never, ".venv/a.md", ".git/a.md", ".cursor/plans/a.md"):
        box.write(name, "needle\n")
    assert set(kinds()) == set(new)
    box.run("git", "add", *tracked, *never)
    assert kinds() == dict.fromkeys([*new, *tracked], "docs")
    box.run("git", "rm", "--cached", tracked[0])
    (box.repo / tracked[1]).unlink()
    assert set(kinds()) == {*new, tracked[2]}


def test_a_glob_opens_only_the_dot_folders_that_it_names(box, monkeypatch):
    monkeypatch.setenv("RECALL_EXTRA_GLOBS", ".notes/*:**/.plans/*.md:*.txt:.git/*")
    named = [".notes/a.txt", ".notes/deep/a.rst", "web/.plans/a.md"]
    box.write(".gitignore", ".notes/\n")
    for name in (*named, ".venv/a.txt", ".git/a.txt"):
        box.write(name, "needle\n")
    assert kinds() == dict.fromkeys(named, "extra")


def test_globs_that_leave_the_repo_are_rejected(box):
    box.write("a.md", "needle\n")
    box.write("../secret.md", "needle\n")
    globs = {"RECALL_EXTRA_GLOBS": f"../*.md:{box.root}/*.md"}
    result = box.recall("search", "needle", "--json", env=globs)
    assert [hit["path"] for hit in result.records] == ["a.md"]
    assert result.err.count("rejected") == 2


def test_our_own_block_is_not_indexed(box, find):
    block = "<!-- recall:begin v1 -->\n## Rules\n- compiled\n<!-- recall:end -->\n"
    box.write("AGENTS.md", f"{block}\n## Mine\n\nhandwritten\n")
    box.write("GEMINI.md", block)
    box.write(".cursor/rules/recall.mdc", f"---\nalwaysApply: true\n---\n{block}")
    assert find("compiled") == []
    assert place("handwritten") == ("AGENTS.md", 6, "Mine")
    assert "indexed 1 files" in box.recall("index").out


def test_sections_start_at_headings_outside_code(box):
    text = "---\ntitle: x\n---\nlead\n# Top\n```\n# fenced\n```\n#### Deep\ndeeper\n"
    box.write("a.md", f"{text}\nSet\n---\nunder\n")
    box.write("docs/b.txt", "# plain\n\n## text\nlogged\n")
    box.write("docs/c.rst", "Guide\n=====\n\nintro\n\nUsage\n-----\n\nrestructured\n")
    box.write("docs/d.adoc", "= Guide\n\n== Usage\n\nasciidoc\n")
    assert place("lead") == ("a.md", 1, "Top")
    assert place("fenced") == place("deeper") == ("a.md", 5, "Top")
    assert place("under") == ("a.md", 12, "Set")
    assert place("logged") == ("docs/b.txt", 1, "b.txt")
    assert place("restructured") == ("docs/c.rst", 6, "Usage")
    assert place("asciidoc") == ("docs/d.adoc", 3, "Usage")


@pytest.mark.parametrize(
    "text",
    [
        "# Quorum decision\n## Context\nWe need three.\n",
        "## Quorum\n## Context\nWe need three.\n",
        "## Context\nWe need three.\n## Quorum\n",
        "# Quorum\n",
    ],
)
def test_a_heading_with_no_text_is_found(box, find, text):
    box.write("docs/a.md", text)
    assert find("quorum") == find("quorum", sections=True, all_terms=True) == ["docs/a.md"]


@pytest.mark.parametrize(("bom", "end"), [("", "\n"), ("\ufeff", "\n"), ("\ufeff", "\r\n")])
def test_a_bom_or_crlf_changes_nothing(box, bom, end):
    box.write("a.md", bom + "# First\n\nalpha\n\n## Second\n\nomega\n".replace("\n", end))
    assert (place("alpha"), place("omega")) == (("a.md", 1, "First"), ("a.md", 5, "Second"))


def test_unreadable_notes_are_named_until_they_are_mended(box):
    box.write("good.md", "needle\n")
    box.write("wide.md", "needle".encode("utf-32"))
    box.write("latin.md", "needle café".encode("latin-1"))
    box.write("huge.md", "needle " * 150_000)
    for _ in range(2):
        result = box.recall("search", "needle", "--json")
        assert [hit["path"] for hit in result.records] == ["good.md"]
        assert all(f"recall: skipping {n}.md: " in result.err for n in ("wide", "latin", "huge"))
    box.write("wide.md", "needle\n")
    (box.repo / "latin.md").unlink()
    assert box.recall("search", "needle").err.count("skipping") == 1


@pytest.mark.parametrize("filler", ["word ", '"k":1,', "数据", "`", "[a](", "<a ", "> ", "aB"])
def test_one_huge_line_is_indexed_in_pieces(box, filler):
    box.write("a.md", filler * (200_000 // len(filler)) + " needle`")
    (hit,) = search.search(repo.require(), "needle").hits
    assert ">>needle<<" in hit.snippet
    assert len(hit.snippet) <= 200


def test_escapes_in_jsonl_hide_no_words(box, find):
    box.write("docs/findings/a.jsonl", json.dumps({"a": "one\nsecond café 数据 \ud800 C:\\tmp"}))
    assert find("second café 数据 tmp", all_terms=True) == ["docs/findings/a.jsonl"]


def test_odd_file_names(box):
    names = ["🐘.md", "{.md", "Заметки.md", "my_file.md", "my-file.md", "my file.md"]
    for name in (*names, os.fsdecode(b"bad\xff.md")):
        box.write(f"notes/{name}", "needle\n")
    box.write(":(top)odd/a.md", "other\n")
    result = box.recall("search", "needle", "--json")
    assert sorted(hit["path"] for hit in result.records) == sorted(f"notes/{n}" for n in names)
    assert all(box.read(hit["path"]) == "needle\n" for hit in result.records)
    assert "its name is not UTF-8" in result.err
    box.write(os.fsdecode(b"notes/bad\xff.md"), "changed\n")
    assert ":(top)odd/a.md" in box.recall("search", "other").out


def test_lines_are_counted_as_grep_counts_them(box):
    box.write("a.md", "one\x0ctwo\u2028three\x85four\rfive\n\n## Target\n\nneedle\n")
    line = int(box.run("grep", "-n", "Target", "a.md").out.partition(":")[0])
    assert place("needle") == ("a.md", line, "Target")


@pytest.mark.parametrize(
    ("name", "slug"),
    [("café_app", "caf--app"), ("café_app", "caf---app"), ("cafe\u0301_app", "caf--app")],
)
def test_memory_is_found_under_each_slug(box, memory, name, slug):
    tree = box.new_repo(name)
    folder = memory(tree=box.root).parent
    box.write(f"{folder}-{slug}/memory/note.md", "needle\n")
    assert "[memory]" in box.recall("search", "needle", cwd=tree).out


def test_the_agents_slug_counts_utf16_units_and_hashes_long_paths():
    assert sources._agent_slug("/srv/café_app") == "-srv-caf--app"
    assert sources._agent_slug("/🐘") == "---"
    long, number = "/" + "ab" * 110, 0
    for character in long:
        number = (number * 31 + ord(character) + 2**31) % 2**32 - 2**31
    start, _, digits = sources._agent_slug(long).rpartition("-")
    assert (start, int(digits, 36)) == ("-" + long[1:200], abs(number))


def test_repos_with_one_slug_share_no_index_or_claims(box):
    first, second = box.new_repo("a-b"), box.new_repo("a/b")
    box.write(first / "a.md", "needle\n")
    box.claim("fact-pin", "A needle is a pin.", folder=first / ".recall/facts")
    box.write(second / "b.md", "other\n")
    assert len(box.recall("search", "needle", "--json", cwd=first).records) == 2
    box.recall("search", "needle", cwd=second, code=1)
    assert len(list(box.home.glob(".claude/recall/*/index.db"))) == 2
