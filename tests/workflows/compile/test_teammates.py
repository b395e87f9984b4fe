"""What a teammate without recall changes inside a block waits for review in tracked files."""

import pytest

from helpers import team
from helpers.team import FILES, PNPM, SHORT, TESTS, blocks, edit, proposals
from support import snapshot

ADDED, REWORDED = "- Never log tokens\n", "- Use pnpm 9 or later\n"
AGENT = {"CLAUDECODE": "1"}


@pytest.fixture(autouse=True)
def _rules(box):
    team.set_up(box)


def three_edits(box, names=FILES):
    edit(box, TESTS, "", names)
    edit(box, PNPM, REWORDED, names)
    edit(box, SHORT, SHORT + ADDED, names)


def said(box):
    return sorted(claim["statement"] for claim in proposals(box))


def settle(box, answer):
    for proposal in proposals(box):
        box.recall("review", answer, proposal["id"])


THREE = ["Forget pref-tests.", "Never log tokens", "Use pnpm 9 or later"]


@pytest.mark.parametrize(
    ("names", "where"),
    [(FILES, "here"), (FILES, "clone"), (FILES[:1], "committed"), (FILES[2:], "shallow")],
)
def test_each_edit_becomes_one_tracked_proposal(box, names, where):
    good = blocks(box)
    three_edits(box, names)
    if where != "here":
        box.commit()
        box.write("later.txt", "")
        box.commit()
    if where in ("clone", "shallow"):
        team.clone(box, "second", *["--depth=1"] * (where == "shallow"))
    assert box.recall("compile").err.count("see `recall review`") == 3
    assert blocks(box) == good
    box.commit()
    box.git("clean", "-qfdx")
    assert said(box) == THREE
    box.recall("check")


@pytest.mark.parametrize(("link", "target"), [(".recall/facts", "../rules"), (".recall", "rules")])
def test_so_it_does_where_the_claims_lie_behind_a_link(box, link, target):
    (box.repo / link).rename(box.repo / "rules")
    (box.repo / link).symlink_to(target)
    box.commit()
    three_edits(box)
    box.commit()
    team.clone(box, "second")
    box.recall("compile")
    assert said(box) == THREE


def test_one_pass_of_review_gives_what_the_teammate_wrote(box):
    three_edits(box)
    theirs = box.read("AGENTS.md")
    box.commit()
    assert "recall review" in box.recall("remember", "Write docs").err
    settle(box, "accept")
    theirs += "- Write docs\n"
    assert sorted(box.read("AGENTS.md").split("\n")) == sorted(theirs.split("\n"))
    assert box.recall("check").out == ""
    assert "pnpm 9" in box.recall("guard", "test", "npm install", code=1).out


def test_what_was_rejected_stays_rejected(box):
    good = blocks(box)
    three_edits(box)
    box.commit()
    box.recall("compile")
    settle(box, "reject")
    box.commit()
    assert (blocks(box), box.recall("compile").err) == (good, "")
    three_edits(box)
    assert box.recall("compile").err.count("that was rejected") == 3
    assert proposals(box) == []


def test_two_clones_propose_the_same_bytes(box):
    three_edits(box)
    box.commit()
    first = box.repo
    team.clone(box, "second", "--config=core.autocrlf=true")
    box.recall("compile")
    assert "\r\n" in box.read("AGENTS.md")
    box.commit("here")
    box.recall("compile", cwd=first)
    box.commit("there", cwd=first)
    box.git("pull", "-q", "--no-rebase", "--no-edit")
    assert box.recall("compile").err == ""
    assert said(box) == THREE


def test_check_and_a_dry_run_name_the_edits_and_write_nothing(box):
    three_edits(box, FILES[:1])
    box.git("add", "-A")
    before = snapshot(box.repo)
    for options in ((), ("--staged",)):
        out = box.recall("check", *options, code=1).out
        assert "edited by hand (pref-pnpm reworded, pref-tests deleted, 1 added)" in out
    assert box.recall("compile", "--dry-run").out.count("+status: proposed") == 3
    assert snapshot(box.repo) == before


def test_an_agent_cannot_lift_a_rule_through_the_block(box):
    good = blocks(box)
    edit(box, PNPM, "")
    box.recall("compile", env=AGENT)
    [wish] = proposals(box)
    for command in (("review", "accept"), ("review", "reject"), ("forget",)):
        box.recall(*command, wish["id"], env=AGENT, code=65)
    assert blocks(box) == good


def test_a_rule_that_was_never_committed_is_followed_too(box):
    box.recall("remember", "Always sign commits")
    edit(box, "Always sign commits", "Always sign commits and tags")
    box.recall("compile")
    [proposal] = proposals(box)
    assert proposal["supersedes"] == ["pref-sign-commits"]


def test_a_deletion_that_gives_back_the_last_block_written_here(box):
    mine = box.repo
    team.clone(box, "second")
    box.claim("pref-sign", "Sign commits", modality="must")
    box.recall("compile")
    box.commit()
    edit(box, "- Sign commits\n", "")
    box.commit()
    box.git("pull", "-q", str(box.repo), cwd=mine)
    box.repo = mine
    box.recall("compile")
    assert said(box) == ["Forget pref-sign."]


@pytest.mark.parametrize("where", ["here", "clone"])
def test_a_block_that_is_only_stale_proposes_nothing(box, where):
    box.claim("pref-new", "Sign commits", modality="must")
    box.claim("pref-pnpm", "Use bun", modality="should")
    box.claim("pref-short", "Keep it short", modality="should", status="superseded")
    (box.repo / ".recall/facts/pref-tests.md").unlink()
    if where == "clone":
        box.commit()
        team.clone(box, "second")
    assert "by hand" not in box.recall("check", code=1).out
    assert box.recall("compile").err == ""


def test_a_formatter_proposes_nothing(box):
    edit(box, "\n- ", "\n*   ")
    edit(box, "is slow", "is\n    slow")
    box.commit()
    assert box.recall("compile").err == ""


def test_a_rule_moved_to_another_section_changes_its_strength(box):
    edit(box, TESTS, "")
    edit(box, SHORT, SHORT + TESTS)
    box.recall("compile")
    [proposal] = proposals(box)
    assert (proposal["modality"], proposal["why"]) == ("should", "CI is slow")


def test_a_condensed_rule_keeps_what_the_block_did_not_show(box):
    rest = "Squash the rest of your work before it is merged, and name the ticket in the subject."
    box.claim("pref-a", f"Sign commits. {rest}", modality="should", why="audits")
    box.write(".recall/config.toml", "[budget]\nshould = 60\n")
    box.recall("compile")
    box.commit()
    edit(box, "- Sign commits.\n", "- Sign commits and tags.\n")
    box.recall("compile")
    [proposal] = proposals(box)
    assert (proposal["statement"], proposal["why"]) == (f"Sign commits and tags. {rest}", "audits")


def test_a_rule_of_several_lines_is_one_proposal(box):
    box.recall("remember", "Always release like this:\n\n```sh\nmake dist\nmake upload\n```")
    box.commit()
    assert "recall:begin v2" in box.read("AGENTS.md")
    edit(box, "make upload", "make publish")
    box.commit()
    team.clone(box, "second")
    theirs = blocks(box)
    box.recall("compile")
    [proposal] = proposals(box)
    box.recall("review", "accept", proposal["id"])
    assert sorted(box.read("AGENTS.md").split("\n")) == sorted(theirs[0].split("\n"))


def test_a_typed_credential_reaches_no_claim(box):
    token = "ghp_" + "a1B2" * 9
    edit(box, SHORT, f"{SHORT}- Log in with {token}\n")
    box.recall("compile")
    assert not any(token.encode() in data for data in snapshot(box.repo).values())
    assert len(proposals(box)) == 1


def test_a_shallow_clone_says_what_it_cannot_tell(box):
    edit(box, TESTS, "")
    box.commit()
    team.clone(box, "second", "--depth=1")
    assert "history is cut; if it should go, run `recall forget pref-tests`" in (
        box.recall("compile").err
    )
    assert proposals(box) == []


def test_an_edit_survives_a_conflict(box):
    team.on_branch(box, "mine", "remember", "Always use quotes")
    box.git("checkout", "-q", "main")
    edit(box, TESTS, "")
    edit(box, PNPM, REWORDED)
    box.commit()
    box.git("merge", "mine", code=1)
    box.recall("compile")
    assert said(box) == ["Forget pref-tests.", "Use pnpm 9 or later"]
    assert "use quotes" in box.read("AGENTS.md")


def test_edits_of_a_packs_rules_become_an_override_and_an_opt_out(box):
    pack, box.repo = box.repo, box.new_repo("follower")
    box.recall("pack", "add", str(pack), "--name", "house")
    box.commit()
    copied = snapshot(box.repo / ".recall/packs")
    three_edits(box)
    theirs = box.read("AGENTS.md")
    box.commit()
    team.clone(box, "second")
    box.recall("compile")
    assert said(box) == [THREE[1], "This project does not follow house/pref-tests.", THREE[2]]
    settle(box, "accept")
    assert sorted(box.read("AGENTS.md").split("\n")) == sorted(theirs.split("\n"))
    assert snapshot(box.repo / ".recall/packs") == copied
    box.commit()
    box.claim("pref-short", "Be brief", modality="should", folder=pack / ".recall/facts")
    box.commit(cwd=pack)
    edit(box, REWORDED, REWORDED + TESTS)
    box.recall("pack", "update")
    assert said(box) == ["Run the tests"]


def test_imported_rules_stay_under_their_headings(box):
    box.write("web/AGENTS.md", "## Git\n\n- Always sign commits\n\n## Style\n\n- Prefer tabs\n")
    box.recall("import", "--move", "web/AGENTS.md", "--yes")
    box.commit()
    edit(box, "- Prefer tabs\n", "- Prefer tabs in Go\n- Avoid globals\n", ["web/AGENTS.md"])
    theirs = box.read("web/AGENTS.md")
    box.recall("compile")
    settle(box, "accept")
    assert box.read("web/AGENTS.md") == theirs
