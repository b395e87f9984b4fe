"""Which files get the block: each agent receives each rule once, and nothing else is touched."""

import pytest

from support import snapshot

ALL = {"AGENTS.md", "CLAUDE.md", "GEMINI.md"}


@pytest.fixture(autouse=True)
def rule(box):
    return box.claim("pref-pnpm", "Use pnpm", modality="must")


def carriers(box):
    """The plain files that hold the rule, once each."""
    found = {
        name: data.count(b"- Use pnpm\n")
        for name, data in snapshot(box.repo).items()
        if not (box.repo / name).is_symlink()
    }
    assert max(found.values()) <= 1
    return {name for name, count in found.items() if count}


@pytest.mark.parametrize(("link", "real"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
@pytest.mark.parametrize("exists", [True, False])
def test_a_link_survives_and_its_target_holds_one_block(box, link, real, exists):
    if exists:
        box.write(real, "Mine\n")
    (box.repo / link).symlink_to(real)
    assert box.recall("compile").err == ""
    assert (box.repo / link).is_symlink()
    assert carriers(box) == {real, "GEMINI.md"}


def test_an_import_delivers_the_rules_once(box):
    box.recall("compile")
    box.write("CLAUDE.md", box.read("CLAUDE.md") + "\n@AGENTS.md\n")
    assert box.recall("compile").err == ""
    assert box.read("CLAUDE.md") == "@AGENTS.md\n"
    assert carriers(box) == {"AGENTS.md", "GEMINI.md"}


def test_a_link_checked_out_as_text_is_left_alone(box):
    box.write("CLAUDE.md", "AGENTS.md")
    assert "CLAUDE.md:1: skipped" in box.recall("compile").err
    assert box.read("CLAUDE.md") == "AGENTS.md"


@pytest.mark.parametrize(
    ("files", "without"),
    [
        ({"CLAUDE.md": "See @./AGENTS.md for more"}, {"CLAUDE.md"}),
        ({"CLAUDE.md": "@docs/a.md", "docs/a.md": "@../AGENTS.md"}, {"CLAUDE.md"}),
        ({".claude/CLAUDE.md": "@../AGENTS.md"}, {"CLAUDE.md"}),
        ({"GEMINI.md": "@CLAUDE.md"}, {"GEMINI.md"}),
        ({"GEMINI.md": "@CLAUDE.md", "CLAUDE.md": "@AGENTS.md"}, {"GEMINI.md", "CLAUDE.md"}),
        ({".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'}, {"GEMINI.md"}),
        ({"CLAUDE.md": "`@AGENTS.md`\n```\n@AGENTS.md\n```\n<!-- @AGENTS.md -->"}, set()),
        ({"AGENTS.md": "@CLAUDE.md", "CLAUDE.md": "Mine"}, set()),
        ({"AGENTS.md": "Mine"}, {"CLAUDE.md"}),
        ({"AGENTS.md": "Mine", "CLAUDE.md": "<!-- nothing -->\n"}, {"CLAUDE.md"}),
        ({"AGENTS.md": "Mine", ".claude/CLAUDE.md": "Already hides it"}, set()),
    ],
)
def test_each_agent_gets_each_rule_once(box, files, without):
    for name, text in files.items():
        box.write(name, text)
    box.git("add", "-A")
    box.recall("compile")
    assert carriers(box) == ALL - without
    assert (box.repo / "CLAUDE.md").exists() == ("CLAUDE.md" in {*files, *(ALL - without)})
    box.recall("compile", "--check")


def test_a_claude_file_that_comes_to_hide_agents_md_is_warned_of(box):
    assert box.recall("compile").err == ""
    box.write("AGENTS.md", box.read("AGENTS.md") + "\nMine\n")
    assert "CLAUDE.md:1: hides AGENTS.md" in box.recall("compile", "--check").err


@pytest.mark.parametrize("name", ["CLAUDE.local.md", "AGENTS.override.md"])
def test_a_personal_file_brings_a_warning_and_no_other_bytes(box, name):
    box.write("AGENTS.md", "Mine\n")
    assert box.recall("compile").err == ""
    box.write(name, "Personal\n")
    assert f"{name}:1: " in box.recall("compile", "--check").err


def test_targets_choose_the_files_and_a_dropped_one_loses_its_block(box):
    box.recall("compile")
    box.write(".recall/config.toml", 'targets = ["AGENTS.md", ".github/copilot-instructions.md"]')
    box.recall("compile")
    assert carriers(box) == {"AGENTS.md", ".github/copilot-instructions.md"}
    assert not (box.repo / "GEMINI.md").exists()


@pytest.mark.parametrize(
    "target",
    [
        '"../AGENTS.md"', '"~/AGENTS.md"', '".git/AGENTS.md"', '"a/.GIT/AGENTS.md"', '"setup.py"',
        '"README.md"', '".recall/facts/AGENTS.md"', '"agents.sh"', '""', "3",
        '"a\\u0000/AGENTS.md"',
    ],
)  # fmt: skip
def test_a_target_that_is_no_instruction_file_of_this_repo_is_refused(box, target):
    box.write(".recall/config.toml", f"\ntargets = [{target}]\n")
    before = snapshot(box.repo)
    assert ".recall/config.toml:2: " in box.recall("compile", code=65).err
    assert snapshot(box.repo) == before


@pytest.mark.parametrize(
    "to", ["../outside.md", "{root}/outside.md", ".git/a.md", "a.sh", "GEMINI.md"]
)
def test_a_link_to_anything_but_the_repos_markdown_is_skipped(box, to):
    kept = [box.write(name, "Theirs\n") for name in ("../outside.md", ".git/a.md", "a.sh")]
    (box.repo / "GEMINI.md").symlink_to(to.format(root=box.root))
    result = box.recall("compile", "--dry-run")
    assert "Theirs" not in result.out
    assert "GEMINI.md:1: skipped" in box.recall("compile").err
    assert [path.read_text() for path in kept] == ["Theirs\n"] * 3


def test_a_target_in_a_linked_folder_outside_is_skipped(box):
    (box.repo / "docs").symlink_to(box.home)
    box.write(".recall/config.toml", 'targets = ["docs/AGENTS.md"]')
    assert "skipped" in box.recall("compile").err
    assert not (box.home / "AGENTS.md").exists()


def test_a_read_only_target_stops_the_compile_before_any_write(box):
    box.write("GEMINI.md", "Mine\n").chmod(0o444)
    assert "GEMINI.md is read-only" in box.recall("compile", code=6).err
    assert carriers(box) == set()
