"""What a block holds depends on tracked files alone, and survives a merge."""

import pytest

from recall.instructions import fingerprints
from support import snapshot

GEMINI_SETTINGS = '{"context": {"fileName": ["AGENTS.md"]}}'
USUAL = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")


def clone_agrees(box):
    box.git("clone", "-q", str(box.repo), str(box.root / "clone"))
    box.recall("check", cwd=box.root / "clone")


@pytest.mark.parametrize(("ignored", "index_version"), [(True, "2"), (False, "2"), (False, "4")])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/CLAUDE.md", "@../AGENTS.md"),
        (".gemini/settings.json", GEMINI_SETTINGS),
        ("api/AGENTS.md", "Mine"),
    ],
)
def test_an_untracked_file_has_no_say(box, name, text, ignored, index_version):
    box.claim("pref-pnpm", "Use pnpm", modality="must")
    box.write(".gitignore", f"/{name}\n" * ignored)
    box.commit()
    box.git("update-index", "--index-version", index_version)
    box.write(name, text)
    box.recall("compile")
    assert all("- Use pnpm" in box.read(target) for target in USUAL)
    box.git("add", *USUAL)
    box.recall("check", "--staged")


def test_an_untracked_file_that_would_have_a_say_is_named_and_counts_once_added(box):
    box.claim("pref-pnpm", "Use pnpm", modality="must")
    box.write(".gemini/settings.json", GEMINI_SETTINGS)
    assert ".gemini/settings.json:1: git does not track it" in box.recall("compile").err
    box.git("add", ".gemini")
    assert "GEMINI.md: removed" in box.recall("compile").out


@pytest.mark.parametrize(
    ("name", "text"), [("AGENTS.md", "Mine"), ("CLAUDE.md", "@AGENTS.md"), ("CLAUDE.md", "Mine")]
)
def test_an_ignored_target_changes_no_other(box, name, text):
    box.claim("pref-pnpm", "Use pnpm", modality="must")
    box.claim("pref-types", "Annotate it", modality="must", paths='["src/**"]')
    box.write(".gitignore", f"/{name}\n")
    box.write(name, text)
    box.recall("compile")
    assert ("- Use pnpm" in box.read(name)) == (text == "Mine")
    box.recall("check")
    box.commit()
    box.recall("check", "--staged")
    clone_agrees(box)


def test_an_ignored_link_stays_and_changes_no_other(box):
    box.claim("pref-pnpm", "Use pnpm", modality="must")
    box.write(".gitignore", "/CLAUDE.md\n")
    (box.repo / "CLAUDE.md").symlink_to("AGENTS.md")
    box.recall("compile")
    assert (box.repo / "CLAUDE.md").is_symlink()
    assert box.read("AGENTS.md").count("- Use pnpm") == 1
    box.commit()
    clone_agrees(box)


def adopted(box, statement, **fields):
    entry = fingerprints.entry(statement, fingerprints.of_lines([f"- {statement}"]))
    box.claim("pref-adopted", statement, modality="must", origin=f'["{entry}"]', **fields)


def holding(box):
    found = {name: data.count(b"- Use tabs") for name, data in snapshot(box.repo).items()}
    return {name: count for name, count in found.items() if count and name.endswith(".md")}


@pytest.mark.parametrize(
    ("files", "others"),
    [
        ({"CLAUDE.md": "- Use tabs\n"}, {"AGENTS.md", "GEMINI.md"}),
        ({"docs/a.md": "- Use tabs\n", "GEMINI.md": "@docs/a.md"}, {"AGENTS.md", "CLAUDE.md"}),
        ({".claude/rules/a.md": "- Use tabs\n"}, {"AGENTS.md", "GEMINI.md"}),
        ({"AGENTS.md": "- Use tabs\n"}, {"GEMINI.md"}),
    ],
)
def test_an_imported_rule_skips_the_agent_that_has_it_until_the_line_goes(box, files, others):
    adopted(box, "Use tabs")
    for name, text in files.items():
        box.write(name, text)
    box.commit()
    source = next(iter(files))
    assert box.recall("compile").err == ""
    assert holding(box) == dict.fromkeys({source, *others}, 1)
    assert box.read(source) == files[source]
    assert (box.repo / "CLAUDE.md").exists() == (source != "AGENTS.md")
    box.commit()
    box.recall("check", "--staged")
    box.write(source, "")
    assert box.recall("compile").err == ""
    assert holding(box) == dict.fromkeys(USUAL, 1)


def test_a_rule_imported_from_a_subfolder_skips_the_agent_that_reads_it_there(box):
    adopted(box, "Use tabs", paths='["api/**"]')
    box.write("api/AGENTS.md", "- Use tabs\n")
    box.commit()
    box.recall("compile")
    assert holding(box) == {"api/AGENTS.md": 1, "GEMINI.md": 1}


def test_an_imported_rule_skips_a_shared_block_and_the_agent_that_lacks_it_is_named(box):
    adopted(box, "Use tabs")
    box.write("CLAUDE.md", "@AGENTS.md\n\n- Use tabs\n")
    assert "for codex to read it here" in box.recall("compile").err
    assert holding(box) == {"CLAUDE.md": 1, "GEMINI.md": 1}


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
@pytest.mark.parametrize(
    ("mine", "second"), [(None, "must"), ("# Title\n\nMine\n", "should"), ("Mine", "must")]
)
@pytest.mark.slow
def test_two_branches_that_each_add_the_first_rule_are_healed(box, style, mine, second):
    if mine:
        box.write("CLAUDE.md", mine)
    box.commit()
    for branch, modality in (("one", "must"), ("two", second)):
        box.git("checkout", "-q", "-b", branch, "main")
        box.claim(f"pref-{branch}", f"Do {branch}", modality=modality)
        box.claim(f"pref-{branch}-src", f"See {branch}", modality=modality, paths='["src/**"]')
        box.recall("compile")
        box.commit()
    box.git("-c", f"merge.conflictStyle={style}", "merge", "one", code=1)
    assert box.recall("compile").err == ""
    healed = {name: data for name, data in snapshot(box.repo).items() if name.endswith(".md")}
    for name in healed:
        if not name.startswith(".recall/"):
            (box.repo / name).unlink()
    if mine:
        box.write("CLAUDE.md", mine)
    box.recall("compile")
    assert {name: snapshot(box.repo)[name] for name in healed} == healed
