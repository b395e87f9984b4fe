"""`recall guard suggest` and `recall guard test`."""

import pytest

from helpers.terminal import on_terminal
from support import RECALL, snapshot

AGENT = {"CLAUDECODE": "1"}
RULES = """# Rules

- Keep functions short.
- Never run `eslint` directly.
- Run `pnpm check` before committing.

Never:

- Run `git push --force`
"""


def suggested(box, *args, **options):
    return box.recall("guard", "suggest", "--json", *args, **options).records


def verdict(box, *args):
    result = box.recall("guard", "test", "--json", *args, code=None)
    return result.code, [record["level"] for record in result.records]


def test_lines_are_offered_once_and_nothing_is_written(box):
    box.write("AGENTS.md", RULES)
    box.write("CLAUDE.md", RULES)
    box.write(".cursor/rules/a.mdc", "---\nalwaysApply: false\n---\n- Never run `make`.\n")
    before = snapshot(box.repo)
    found = {r["name"]: r["deny_commands"] + r["require_commands"] for r in suggested(box)}
    assert found == {
        "AGENTS.md:4": ["eslint"],
        "AGENTS.md:5": ["pnpm check"],
        "AGENTS.md:9": ["git push --force"],
    }
    assert "pnpm check, before commit" in box.recall("guard", "suggest").out
    assert snapshot(box.repo) == before


def test_an_applied_line_blocks_and_its_claim_follows_it(box):
    box.write("AGENTS.md", RULES)
    [claim] = suggested(box, "--apply", "AGENTS.md:4")
    assert claim["follows"] == ["AGENTS.md"]
    assert verdict(box, "npx eslint .") == (1, ["deny"])
    assert verdict(box, "--", "git", "push", "-f") == (0, ["allow"])
    assert [r["statement"] for r in suggested(box, "--apply")] == [
        "Run `pnpm check` before committing.",
        "Never run `git push --force`",
    ]
    assert verdict(box, "--", "git", "push", "-f") == (1, ["deny"])
    box.recall("check")
    assert suggested(box) == []
    box.write("AGENTS.md", box.read("AGENTS.md").replace("- Never run `eslint` directly.\n", ""))
    assert claim["id"] in box.recall("compile").err
    assert verdict(box, "eslint") == (1, ["deny"])


def test_a_folders_line_guards_only_that_folder(box):
    for folder in ("web", "api"):
        box.write(f"{folder}/AGENTS.md", "- Do not use `npm`.\n")
    suggested(box, "--apply", "web/AGENTS.md:1")
    assert verdict(box, "cd web && npm ci") == (1, ["deny"])
    assert verdict(box, "cd api && npm ci") == (0, ["allow"])
    assert [record["name"] for record in suggested(box)] == ["api/AGENTS.md:1"]


@pytest.mark.parametrize("layer", [(), ("--private",), ("--global",)])
def test_a_claim_is_superseded_by_a_guarded_copy(box, layer):
    [old] = box.recall("remember", "Never use yarn", "--why", "locks", "--json", *layer).records
    [new] = suggested(box, "--apply", old["id"])
    assert (new["supersedes"], new["why"], new["layer"]) == ([old["id"]], "locks", old["layer"])
    assert verdict(box, "yarn add x") == (1, ["deny"])
    assert suggested(box) == []


def test_an_agent_only_proposes_a_guard_for_a_persons_claim(box):
    path = box.claim("pref-yarn", "Never use yarn", modality="must_not")
    path.write_text(path.read_text() + "\nSee the wiki.\n")
    [proposal] = suggested(box, "--apply", env=AGENT)
    assert proposal["status"] == "proposed"
    assert "See the wiki." in box.read(proposal["path"])
    assert verdict(box, "yarn") == (0, ["allow"])
    assert suggested(box, "--apply", env=AGENT) == []
    box.recall("review", "accept", proposal["id"])
    assert verdict(box, "yarn") == (1, ["deny"])


def test_an_unknown_name_adds_nothing(box):
    box.write("AGENTS.md", RULES)
    result = box.recall("guard", "suggest", "--apply", "AGENTS.md:4", "AGENTS.md:3", code=64)
    assert "AGENTS.md:3" in result.err
    assert len(suggested(box)) == 3


@pytest.mark.parametrize(("keys", "left"), [("\n", 3), ("7\n1, 3\n", 1), ("y\n", 0)])
def test_on_a_terminal_the_user_chooses(box, keys, left):
    box.write("AGENTS.md", RULES)
    assert "Add 3 guards?" in on_terminal(box, RECALL, "guard", "suggest", keys=keys)
    assert len(suggested(box)) == left


def test_a_trial_names_each_rule_and_runs_nothing(box):
    box.claim("pref-a", "Careful", modality="must", deny_commands="touch", guard_level="warn")
    box.claim("pref-b", "Ask", modality="must", deny_paths="gen/**", guard_level="ask")
    box.claim("pref-c", "Finish", modality="must", deny_text="TODO", deny_commands="A=1 make")
    before = snapshot(box.repo)
    assert verdict(box, "touch a") == (0, ["warn"])
    assert verdict(box, "touch gen/a") == (1, ["ask", "warn"])
    assert verdict(box, "A=1", "make") == (1, ["deny"])
    assert verdict(box, "--", "echo", "a; touch b") == (0, ["allow"])
    assert verdict(box, "--path", "a.py") == (0, ["allow"])
    assert "pref-c" in box.recall("guard", "test", "--path=a.py", "--text=# TODO", code=1).out
    box.recall("guard", "test", code=64)
    assert snapshot(box.repo) == before


def test_a_trial_names_a_guard_whose_file_is_broken(box):
    box.write(".recall/facts/pref-a.md", "---\ndeny_commands: [npm\n---\n\nNo npm.\n")
    assert "pref-a.md" in box.recall("guard", "test", "npm ci").err
