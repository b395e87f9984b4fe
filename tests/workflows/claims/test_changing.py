"""`edit`, `forget` and `restore`, and what a change says of all that it drops."""

import json
import shlex
import sys

import pytest

import recall_api
from helpers.terminal import on_terminal
from support import RECALL, snapshot

AGENT = {"CLAUDECODE": "1"}
NPM = ("Never use npm", "--deny-command", "npm install", "--path", "web/**", "--why", "lockfile")


def run(box, *args, **options):
    return box.recall(*args, "--json", **options).records[0]


def live(box, *flags):
    return {claim["id"]: claim for claim in box.recall("list", *flags, "--json").records}


def offered(box, text, lead):
    line = next(line for line in text.splitlines() if lead in line)
    return box.recall(*shlex.split(line.partition(lead)[2])[1:])


def test_an_edit_keeps_every_field_that_it_does_not_name(box):
    fields = {"modality": "must", "mine": "kept", "topics": "[js]", "deny_commands": "[npm]"}
    path = box.claim("pref-a", "Use pnpm.", why="the lockfile", **fields)
    box.write(path, box.read(path) + "\nA note below.\n")
    new = run(box, "edit", "pref-a", "--text", "Use pnpm 9", "--deny-command", "yarn")
    assert (new["action"], new["superseded"], new["dropped"]) == ("edited", ["pref-a"], [])
    assert (new["why"], new["modality"], new["topics"]) == ("the lockfile", "must", ["js"])
    assert (new["deny_commands"], new["title"]) == (["npm", "yarn"], "Use pnpm 9")
    assert all(text in box.read(new["path"]) for text in ("mine: kept", "A note below."))
    assert "Use pnpm 9" in box.read("AGENTS.md")
    assert run(box, "edit", new["id"], "--deny-command", "yarn")["action"] == "unchanged"
    assert new["id"] in box.recall("edit", "pref-a", "--why", "late", code=65).err


def test_clearing_a_guard_names_it_and_what_only_qualified_it(box):
    old = run(box, "remember", *NPM, "--level", "ask", "--allow-command", "npm install -g")
    edited = box.recall("edit", old["id"], "--clear", "deny-command")
    assert "--deny-command 'npm install' --allow-command 'npm install -g' --level ask" in edited.out
    [new] = live(box).values()
    assert (new["deny_commands"], new["guard_level"], new["paths"]) == ([], None, ["web/**"])
    assert "did you mean" in box.recall("edit", new["id"], "--clear", "pahts", code=64).err


def test_new_words_are_never_turned_into_their_opposite(box):
    old = run(box, "remember", "Never use npm")
    assert run(box, "edit", old["id"], "--text", "Use pnpm for packages")["modality"] == "must"


@pytest.mark.parametrize("changes", [{}, {"npm install": "npm ci", "Never use": "Never run"}])
def test_with_no_flag_the_editor_opens(box, changes):
    old = run(box, "remember", *NPM)
    script = f"import sys, pathlib\np = pathlib.Path(sys.argv[1])\nfor a, b in {changes}.items():"
    editor = box.write(box.root / "ed.py", f"{script} p.write_text(p.read_text().replace(a, b))")
    new = run(box, "edit", old["id"], env={"EDITOR": f"{sys.executable} {editor}"})
    assert (new["why"], new["paths"]) == ("lockfile", ["web/**"])
    wanted = ("edited", "Never run npm", ["npm ci"]) if changes else ("unchanged", NPM[0], [NPM[2]])
    assert (new["action"], new["statement"], new["deny_commands"]) == wanted
    box.recall("edit", new["id"], code=64)


@pytest.mark.parametrize(
    "flags",
    [
        "--allow-command ls",
        "--level warn",
        "--before push",
        "--deny-command ls --require-command ls",
    ],
)
def test_guard_flags_that_mean_nothing_are_refused(box, flags):
    box.recall("remember", "Mind the rule", *flags.split(), code=64)
    assert snapshot(box.repo) == {}
    box.recall("edit", run(box, "remember", "Mind the rule")["id"], *flags.split(), code=64)


def test_a_requirement_is_stored_and_explained(box):
    flags = "--path src --require-command 'make test' --require-path docs --level ask --before push"
    assert run(box, "remember", "Test first", *shlex.split(flags))["require_before"] == "push"
    assert flags.removeprefix("--path src ") in box.recall("why", "test first").out


@pytest.mark.parametrize(
    "attempt",
    [
        "edit pref-never-use-npm --allow-command 'npm install x'",
        "edit pref-never-use-npm --level warn",
        "edit pref-never-use-npm --clear paths --path web/old",
        "remember 'Never use npm' --path web/** --level warn",
        "remember 'Never use npm' --path web/** --allow-command 'npm install x'",
        "remember 'Never use npm' --path web/** --fact",
    ],
)
def test_an_agent_only_proposes_to_weaken_a_persons_guard(box, attempt):
    run(box, "remember", *NPM)
    before = live(box)
    proposal = run(box, *shlex.split(attempt), env=AGENT)
    assert run(box, *shlex.split(attempt), env=AGENT)["id"] == proposal["id"]
    after = live(box)
    assert after.pop(proposal["id"])["status"] == "proposed"
    assert after == before


def test_a_second_guard_joins_the_first(box):
    run(box, "remember", "Never use npm", "--deny-command", "npm install")
    new = run(box, "remember", "Never use npm", "--deny-command", "npm i")
    assert new["deny_commands"] == ["npm install", "npm i"]
    assert run(box, "remember", "Never use npm", "--deny-command", "npm i")["action"] == "unchanged"


@pytest.mark.parametrize("layer", [(), ("--global",)])
def test_a_supersession_names_what_goes_and_the_edit_that_keeps_it(box, layer):
    old = run(box, "remember", *NPM, "--level", "ask", *layer)
    said = box.recall("remember", "Install with pnpm", "--supersedes", old["id"], *layer).out
    offered(box, said, "to keep that: ")
    [new] = live(box).values()
    assert all(new[key] == old[key] for key in ("deny_commands", "guard_level", "paths", "why"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Never run rm -rf", "Never run rm -Rf"),
        ("Never edit src/App.js", "Never edit src/app.js"),
        ("Never write `a  b`", "Never write `a b`"),
        ("Always run `pytest` before committing", "Always run `mypy` before committing"),
        ("Use TypeScript", "Use Tailwind"),
    ],
)
def test_rules_that_only_look_alike_both_hold(box, first, second):
    box.claim("pref-first", first, modality="must")
    new = run(box, "remember", second, "--yes", env=AGENT)
    assert (new["status"], new["conflicts"], len(live(box))) == ("active", [], 2)


def test_a_retraction_binds_no_one_and_offers_to_forget(box):
    old = run(box, "remember", "End each PR text with a Summary heading")
    result = box.recall("remember", "Forget the rule about the Summary heading", "--json")
    assert (result.records[0]["modality"], result.records[0]["related"]) == (None, [old["id"]])
    offered(box, result.err, f"if it means {old['id']}: ")
    assert not (box.repo / "AGENTS.md").exists()


def test_a_rule_that_makes_others_condense_says_which(box):
    box.write(".recall/config.toml", "[budget]\nshould = 300\n")
    old = run(box, "remember", "Pin each action", "--priority", "low", "--why", "tags move " * 15)
    assert old["condensed"] == []
    assert run(box, "remember", "Keep " + "very " * 25 + "calm")["condensed"] == [old["id"]]
    assert old["id"] not in run(box, "remember", "Be kind")["condensed"]


def test_related_claims_and_lines_are_shown_and_decide_nothing(box):
    box.write("CLAUDE.md", "# Shop\n\n- Store photos in S3.\n- Write unit tests for Jest.\n")
    old = run(box, "remember", "Unit tests run on Jest")
    far = run(box, "remember", "Never push to main")
    assert (far["related"], far["related_lines"]) == ([], [])
    new = run(box, "remember", "Vitest is our runner for unit tests", "--yes")
    assert (new["related"], new["superseded"]) == ([old["id"]], [])
    number = box.read("CLAUDE.md").split("\n").index("- Write unit tests for Jest.") + 1
    line = {"path": "CLAUDE.md", "line": number, "text": "Write unit tests for Jest."}
    assert new["related_lines"] == [line]
    offered(box, box.recall("remember", new["statement"]).out, "if this replaces it: ")
    assert set(live(box)) == {far["id"], new["id"]}


@pytest.mark.parametrize(("key", "stays"), [("1\n", False), ("n\n", True)])
def test_on_a_terminal_one_key_replaces_a_related_claim(box, key, stays):
    old = run(box, "remember", "Unit tests run on Jest")["id"]
    assert "[1/n]" in on_terminal(box, RECALL, "remember", "Vitest does unit tests", keys=key)
    assert (old in live(box)) == stays
    box.recall("undo")
    assert list(live(box)) == [old]
    box.recall("undo")
    assert not live(box)


def test_a_command_that_is_killed_at_its_question_is_still_the_one_to_undo(box):
    old = run(box, "remember", "Unit tests run on Jest")["id"]
    on_terminal(box, RECALL, "remember", "Vitest does unit tests", killed_at="[1/n]")
    assert len(live(box)) == 2
    box.recall("undo")
    assert list(live(box)) == [old]


@pytest.mark.parametrize("layer", [(), ("--global",)])
def test_a_claim_that_conflicts_and_is_related_gets_one_hint(box, layer):
    old = run(box, "remember", "Use port 3000 for the dev server", *layer)["id"]
    said = box.recall("remember", "Use port 4000 for the dev server")
    assert f"related: 1. {old}" in said.out
    assert (said.out + said.err).count(f"recall forget {old} ") == 1


def test_many_are_forgotten_and_restored_whole_or_not_at_all(box):
    ids = [run(box, "remember", *NPM)["id"], run(box, "remember", "Be brief", "--global")["id"]]
    before, block = live(box), box.read("AGENTS.md")
    box.recall("forget", *ids, "pref-none", code=65)
    assert live(box) == before
    assert "--deny-command 'npm install'" in box.recall("forget", *ids).out
    box.recall("restore", *ids, env=AGENT, code=65)
    assert live(box) == {}
    assert [r["action"] for r in box.recall("restore", *ids, "--json").records] == ["restored"] * 2
    assert box.read("AGENTS.md") == block
    assert all(
        claim == before[k] | {"modified": claim["modified"]} for k, claim in live(box).items()
    )


def test_a_restored_claim_replaces_its_copy_and_joins_another_successor(box):
    first = run(box, "remember", *NPM)["id"]
    copy = run(box, "edit", first, "--level", "warn")["id"]
    assert run(box, "restore", first)["superseded"] == [copy]
    other = run(box, "remember", "Install with bun", "--supersedes", first)["id"]
    assert f"{other} had replaced it" in box.recall("restore", first).err
    assert set(live(box)) == {first, other}
    assert box.recall("lint", "--json", code=None).out.count("not-retired") == 0


def test_claims_are_picked_by_their_source_and_their_scope(box):
    box.claim("a", "One.", evidence="CLAUDE.md:3", paths='["web/src/**"]')
    box.claim("b", "Two.", evidence="docs/CLAUDE.md:1; AGENTS.md:2", paths='["**/*.ts"]')
    box.claim("c", "Three.")
    assert list(live(box, "--from", "./CLAUDE.md")) == list(live(box, "--path", "web/**")) == ["a"]
    assert list(live(box, "--path", "web/src/x.ts")) == ["a", "b"]
    box.recall("forget", "--from", "GEMINI.md", code=65)
    box.recall("forget", code=64)
    box.recall("forget", "--from", "AGENTS.md")
    assert list(live(box)) == ["a", "c"]


def test_the_library_edits_forgets_and_lists(box):
    old = recall_api.remember("Test first", require_commands="make test")
    new = recall_api.edit(old.id, require_before="push", why="CI is slow")
    [claim] = recall_api.list()
    assert (claim.id, claim.require_commands, claim.why) == (new.id, ("make test",), "CI is slow")
    assert recall_api.forget(new.id, source="codex").status == "proposed"
    assert "--require-command 'make test'" in recall_api.forget(new.id).warnings[0]
    assert len(recall_api.list(history=True)) == 3


def test_text_from_the_editor_that_cannot_be_kept_is_refused_and_shown(box):
    old = run(box, "remember", *NPM)["id"]
    editor = box.write(box.root / "ed.py", "import sys; open(sys.argv[1], 'a').write('\\nA note.')")
    env = {"EDITOR": f"{sys.executable} {editor}"}
    assert "A note." in box.recall("edit", old, env=env, code=65).err
    assert list(live(box)) == [old]


FORCE = "Never use `git push --force`"


def test_a_suggested_guard_is_shown_and_attached_only_when_asked(box):
    said = box.recall("remember", FORCE).out
    assert "suggested guard: --deny-command 'git push --force'" in said
    box.recall("guard", "test", "git push -f")
    box.run("sh", "-c", said.partition("to attach it: ")[2].partition("\n")[0])
    box.recall("guard", "test", "git push -f", code=1)
    assert run(box, "remember", "Never edit `gen/`", "--guard")["deny_paths"] == ["gen/"]
    assert "suggests no guard" in box.recall("remember", "Be kind", "--guard").err


@pytest.mark.parametrize(("key", "code"), [("y\n", 1), ("\n", 0)])
def test_on_a_terminal_a_yes_attaches_the_guard(box, key, code):
    assert "Attach it?" in on_terminal(box, RECALL, "remember", FORCE, keys=key)
    box.recall("guard", "test", "git push -f", code=code)


def test_remember_names_a_guard_that_cannot_fire(box):
    said = box.recall("remember", "No yarn", "--deny-command", "yarn add, yarn install").err
    assert "is read as one command" in said


def test_review_shows_the_exception_that_a_proposal_adds(box):
    old = run(box, "remember", FORCE, "--guard")["id"]
    box.recall("edit", old, "--allow-command", "git push --force origin", env=AGENT)
    assert box.recall("review").out.count("--allow-command") == 1


def test_undo_takes_back_a_move_and_applied_guards(box):
    box.write("AGENTS.md", f"# Git\n\n- {FORCE}.\n")
    for command in (["import", "--move", "--yes"], ["guard", "suggest", "--apply"]):
        box.recall(*command)
        assert live(box)
        box.recall("undo")
        assert (box.read("AGENTS.md"), live(box)) == (f"# Git\n\n- {FORCE}.\n", {})


def test_show_and_why_give_a_claims_counts(box):
    name = run(box, "remember", FORCE, "--guard")["id"]
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash"}
    event["tool_input"] = {"command": "git push -f"}
    box.recall("hook", "--agent", "claude", stdin=json.dumps(event))
    assert "blocked 1" in box.recall("why", "force").out
    assert run(box, "show", name)["counts"]["blocked"] == 1


@pytest.mark.parametrize(
    ("text", "flag", "field", "value"),
    [
        (FORCE, "--level=ask", "guard_level", "ask"),
        (FORCE, "--allow-command=git push -f fork", "allow_commands", ["git push -f fork"]),
        ("Run `pytest` before committing", "--before=push", "require_before", "push"),
    ],
)
def test_a_flag_qualifies_the_suggested_guard(box, text, flag, field, value):
    assert run(box, "remember", text, "--guard", "--yes", flag)[field] == value
    box.recall("undo")
    old = run(box, "remember", text)["id"]
    assert run(box, "edit", old, "--guard", flag)[field] == value
    box.recall("remember", "Be kind", "--guard", flag, code=64)


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        (f"{FORCE} unless the user asks", "guard_level", "ask"),
        ("Run `pytest` before pushing", "require_before", "push"),
    ],
)
def test_a_restated_rule_gets_all_of_its_suggested_guard(box, text, field, value):
    box.recall("remember", text)
    assert run(box, "remember", text, "--guard")[field] == value


def test_a_guard_that_brings_a_scope_never_doubles_its_rule(box):
    text = "Never use `console.log` in tests"
    box.recall("remember", text, "--why", "noise")
    box.recall("remember", text, "--guard")
    assert run(box, "remember", text)["action"] == "unchanged"
    [claim] = live(box).values()
    assert (claim["why"], bool(claim["paths"]), bool(claim["deny_text"])) == ("noise", True, True)


def test_the_guard_of_new_words_joins_the_old_one(box):
    old = run(box, "remember", "Never run `yarn`", "--guard")["id"]
    new = run(box, "edit", old, "--text", "Never run `bower`", "--guard")
    assert new["deny_commands"] == ["yarn", "bower"]


def test_an_edit_that_lifts_a_ban_offers_to_drop_its_guard(box):
    old = run(box, "remember", "Never run `yarn`", "--guard")["id"]
    said = box.recall("edit", old, "--text", "It is fine to run `yarn`").err
    box.recall("guard", "test", "yarn", code=1)
    offered(box, said, "to drop it: ")
    box.recall("guard", "test", "yarn")
