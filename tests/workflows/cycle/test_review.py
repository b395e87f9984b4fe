"""`review`: by script, and by keyboard."""

import os
import select
import subprocess

from helpers import notes
from helpers.notes import gather, listed, waiting
from support import RECALL, need, snapshot

AGENT = {"env": {"CLAUDECODE": "1"}}


def press(box, keys):
    """Run `review` on a terminal, and press each key once its claim is shown."""
    need(hasattr(os, "openpty"), "a terminal")
    import termios

    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen([RECALL, "review"], cwd=box.repo, env=box.env, **streams)
    shown = ""
    try:
        for number, key in enumerate(keys, 1):
            # A key that is pressed before the terminal is raw is thrown away.
            while f"[{number}/" not in shown or termios.tcgetattr(theirs)[3] & termios.ICANON:
                assert process.poll() is None, shown
                if select.select([ours], [], [], 0.05)[0]:
                    shown += os.read(ours, 65536).decode()
            os.write(ours, key.encode())
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)


def test_a_terminal_takes_one_key_for_each_claim(box):
    rules = [f"Always {verb} first." for verb in ("build", "format", "lint", "pull", "test", "zip")]
    notes.gemini(box, "".join(f"- {rule}\n" for rule in rules))
    gather(box)
    press(box, "arpgsq")
    assert {text: (c["layer"], c["status"]) for text, c in listed(box).items()} == {
        rules[0]: ("private", "active"),
        rules[2]: ("project", "active"),
        rules[3]: ("global", "active"),
        rules[4]: ("private", "proposed"),
        rules[5]: ("private", "proposed"),
    }


def test_accepting_into_the_project_compiles_and_names_nothing_personal(box):
    notes.claude(box, "pnpm", "Always use pnpm.")
    gather(box)
    name = waiting(box)["Always use pnpm."]["id"]
    box.recall("review", "accept", name, "--to", "project", code=65, **AGENT)
    assert snapshot(box.repo) == {}
    assert "AGENTS.md" in box.recall("review", "accept", name, "--to", "project").out
    text = box.read(".recall/facts/pref-use-pnpm.md")
    assert "evidence: proposed by claude\n" in text
    assert "@" not in text
    assert [c["layer"] for c in box.recall("list", "--json").records] == ["project"]
    box.recall("check")


def test_a_due_claim_is_listed_until_it_is_confirmed_or_retired(box):
    box.claim("fact-a", "The office is in Oslo.", review_after="2020-01-01")
    box.claim("fact-b", "The wiki is Confluence.", review_after="2020-01-01")
    box.claim("fact-c", "The cache is Valkey.", review_after="2999-01-01")
    assert len(waiting(box)) == 2
    box.recall("review", "reject", "fact-a", code=65, **AGENT)
    box.recall("review", "accept", "fact-a")
    box.recall("review", "reject", "fact-b")
    assert not waiting(box)
    assert set(listed(box)) == {"The office is in Oslo.", "The cache is Valkey."}


def test_a_rejected_proposal_is_no_successor(box):
    box.recall("remember", "Never push to main")
    box.recall("remember", "Push to main", "--must", **AGENT)
    box.recall("review", "reject", waiting(box)["Push to main"]["id"])
    box.recall("forget", listed(box)["Never push to main"]["id"])
    assert listed(box, "--history")["Never push to main"]["superseded_by"] is None


def test_a_person_who_repeats_an_agent_makes_the_claim_theirs(box):
    box.recall("remember", "Use tabs", **AGENT)
    box.recall("remember", "Use tabs")
    box.recall("forget", "pref-use-tabs", **AGENT)
    claim = listed(box)["Use tabs"]
    assert (claim["status"], claim["source"]) == ("active", "human")


def test_an_agent_that_swaps_a_word_of_a_persons_only_proposes(box):
    box.recall("remember", "Indent with tabs")
    box.recall("remember", "Indent with spaces", **AGENT)
    assert set(waiting(box)) == {"Indent with spaces"}


def test_a_proposal_is_against_whatever_has_replaced_its_target(box):
    first = box.recall("remember", "Port is 8080", "--json").records[0]["id"]
    box.recall("remember", "Port is 9090", **AGENT)
    box.recall("remember", "Port is 7070", "--supersedes", first)
    assert "- Port is 7070" in box.recall("review").out
    box.recall("review", "accept", waiting(box)["Port is 9090"]["id"])
    assert set(listed(box)) == {"Port is 9090"}


def test_a_proposal_that_is_said_again_with_more_keeps_both_parts(box):
    box.recall("remember", "Run tests", "--must")
    box.recall("remember", "Run tests", "--why", "CI is slow", **AGENT)
    box.recall("remember", "Run tests", "--deny-command", "git push", **AGENT)
    (proposal,) = box.recall("review", "--json").records
    assert (proposal["why"], proposal["deny_commands"]) == ("CI is slow", ["git push"])
