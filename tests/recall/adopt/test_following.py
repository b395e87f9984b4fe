"""An imported claim follows its line."""

import json
import re
import shutil

import pytest

from recall.instructions import fingerprints
from support import snapshot

TEXT = "## Git\n\n- Never squash commits\n- Sign commits\n"
WITHOUT = "## Git\n\n- Sign commits\n"
ID = "pref-never-squash-commits"


@pytest.fixture
def imported(box):
    box.write("CLAUDE.md", TEXT)
    box.recall("import")
    box.commit()
    return box


def holders(box, words="squash"):
    files = snapshot(box.repo).items()
    return sorted(name for name, data in files if words.encode() in data and name[0] != ".")


def blocks(box, command):
    event = {"hook_event_name": "PreToolUse", "cwd": str(box.repo), "tool_name": "Bash"}
    sent = json.dumps({**event, "tool_input": {"command": command}})
    result = box.recall("hook", "--agent", "claude", stdin=sent, code=None)
    return "Blocked by recall" in result.out + result.err


def test_a_deleted_line_retires_its_claim_and_check_agrees(imported, claims):
    imported.write("CLAUDE.md", WITHOUT)
    imported.git("add", "-A")
    for command in (["check"], ["check", "--staged"], ["compile", "--check"]):
        result = imported.recall(*command, code=1)
        assert "deleted or reworded" in result.out + result.err
    assert "Never squash commits" in claims()
    assert f"retired {ID}" in imported.recall("compile").err
    assert (list(claims()), holders(imported)) == (["Sign commits"], [])
    imported.recall("check")
    imported.write("CLAUDE.md", TEXT)
    assert "added 1 claim" in imported.recall("import").out


def test_a_new_wording_is_offered(imported, claims):
    imported.write("CLAUDE.md", "\n" + TEXT.replace("squash commits", "squash merged commits"))
    assert "`recall import CLAUDE.md:4`" in imported.recall("compile").err
    imported.recall("import", "CLAUDE.md:4")
    assert sorted(claims()) == ["Never squash merged commits", "Sign commits"]


def test_a_line_may_move_wrap_and_get_another_heading(imported, claims):
    imported.write("CLAUDE.md", "## History\n\n* **Sign** commits.\n* Never squash\n  commits\n")
    assert imported.recall("compile").err == ""
    assert len(claims()) == 2
    assert "## History\n\n- Sign commits\n- Never squash commits\n" in imported.read("AGENTS.md")


@pytest.mark.parametrize("frame", ["## Don'ts", "## Git\n\nNever do the following."])
def test_a_line_that_is_put_under_a_ban_is_no_longer_the_same_rule(imported, claims, frame):
    imported.write("CLAUDE.md", TEXT.replace("## Git", frame))
    imported.recall("compile")
    assert list(claims()) == ["Never squash commits"]


@pytest.mark.parametrize(("answer", "holds"), [("accept", True), ("reject", False)])
def test_a_guard_outlives_its_line_until_a_person_decides(imported, answer, holds):
    said = ["Never squash commits", "--deny-command", "git merge --squash", "--json"]
    name = imported.recall("remember", *said).records[0]["id"]
    assert imported.read("CLAUDE.md") == TEXT
    imported.write("CLAUDE.md", WITHOUT)
    assert f"recall review accept {name}" in imported.recall("compile").err
    assert holders(imported) == []
    assert blocks(imported, "git merge --squash x")
    imported.recall("check")
    assert "line is gone" in imported.recall("review").out
    imported.recall("review", answer, name, env={"CLAUDECODE": "1"}, code=65)
    imported.recall("review", answer, name)
    assert imported.recall("compile").err == ""
    assert blocks(imported, "git merge --squash x") == holds
    assert holders(imported) == (["AGENTS.md", "CLAUDE.md"] if holds else [])


def test_a_guard_stops_waiting_when_its_line_is_back(imported):
    path = f".recall/facts/{ID}.md"
    imported.write(path, imported.read(path).replace("status:", "deny_commands: [squash]\nstatus:"))
    before = imported.read(path)
    for text in (WITHOUT, TEXT):
        imported.write("CLAUDE.md", text)
        imported.recall("compile")
    assert imported.read(path) == before


def test_a_move_ends_the_link(imported, claims):
    imported.recall("import", "--move")
    assert imported.recall("compile").err == ""
    assert [claim["follows"] for claim in claims().values()] == [[], []]
    imported.recall("forget", ID)
    assert holders(imported) == []


def test_a_file_that_cannot_be_judged_retires_nothing(box, claims):
    box.write("web/AGENTS.md", TEXT)
    box.recall("import")
    box.commit()
    box.write("web/AGENTS.md", b"caf\xe9\n")
    box.recall("compile")
    shutil.rmtree(box.repo / "web")  # As in a sparse checkout.
    box.recall("compile")
    assert len(claims()) == 2
    box.git("add", "-A")
    box.recall("compile")
    assert claims() == {}


def test_a_claim_of_an_older_import_outlives_its_line(box):
    origin = fingerprints.entry("Git: Sign commits", fingerprints.of_lines(["- Sign commits"]))
    box.claim(
        "pref-a", "Git: Sign commits", modality="should", origin=origin, evidence="CLAUDE.md:3"
    )
    box.write("CLAUDE.md", WITHOUT)
    assert "added 0 claims" in box.recall("import").out
    box.write("CLAUDE.md", "A shop.\n")
    box.recall("compile")
    assert "begin v1" in box.read("CLAUDE.md")
    assert "- Git: Sign commits" in box.read("CLAUDE.md")


def test_a_personal_claim_follows_its_line_only_on_its_own_machine(box, claims):
    user = box.write(box.home / ".claude/CLAUDE.md", TEXT)
    box.recall("import", "--global", str(user))
    path = box.global_facts / "pref-sign-commits.md"
    box.write(path, box.read(path).replace('follows: ["', 'follows: ["another-'))
    box.write(user, "Hello.\n")
    assert f"retired {ID}" in box.recall("compile", "--global").err
    assert list(claims()) == ["Sign commits"]


@pytest.mark.parametrize("first", [["compile"], ["forget", ID]])
def test_a_claim_restored_without_its_line_reaches_agents_again(imported, claims, first):
    imported.write("CLAUDE.md", WITHOUT)
    imported.recall(*first)
    assert imported.recall("restore", ID).err == ""
    assert imported.recall("compile").err == ""
    assert holders(imported) == ["AGENTS.md", "CLAUDE.md"]
    assert claims()["Never squash commits"]["follows"] == []


def test_forgetting_names_the_line_that_stays_and_restoring_follows_it_again(imported, claims):
    assert "CLAUDE.md:3: agents still get this line" in imported.recall("forget", ID).err
    assert "delete its line there" in imported.recall("doctor", code=None).out
    imported.recall("restore", ID)
    assert imported.read("CLAUDE.md") == TEXT
    assert claims()["Never squash commits"]["follows"] == ["CLAUDE.md"]


@pytest.fixture
def in_web(box):
    box.write("web/AGENTS.md", "- Always use port 80\n- Never use eval\n")
    box.recall("import", "--yes")
    return {r["statement"]: r["id"] for r in box.recall("list", "--json").records}


def test_a_requirement_outlives_its_line_as_any_guard_does(box, in_web):
    box.recall("edit", in_web["Never use eval"], "--require-command", "pytest")
    box.write("web/AGENTS.md", "- Always use port 80\n")
    assert "its guard holds" in box.recall("compile").err


def test_a_reworded_rule_stays_in_its_folder_and_the_old_line_is_named(box, in_web):
    said = box.recall("edit", in_web["Always use port 80"], "--text", "Always use port 90").err
    assert re.search(r"web/AGENTS.md:\d+: agents still get this line", said)
    assert "port 90" in box.read("web/AGENTS.md")
    assert not (box.repo / "AGENTS.md").exists()


def test_a_path_beyond_its_files_reach_gets_the_rule(box, in_web):
    box.recall("edit", in_web["Never use eval"], "--path", "api/**")
    got = box.recall("context", "--agent", "gemini", "--path", "api/a.js").out
    assert "Never use eval" in got + "".join(p.read_text() for p in box.repo.glob("GEMINI.md"))
