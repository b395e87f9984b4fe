"""`remember` and `forget`, as a person and as an agent."""

import os
import pty
import subprocess

import pytest

from support import RECALL, snapshot

AGENT = {"CLAUDECODE": "1"}
PORT = ("--subject", "dev server", "--relation", "port")


def remember(box, *args, **options):
    return box.recall("remember", *args, "--json", **options).records[0]


def statuses(box, **options):
    return {
        c["id"]: c["status"] for c in box.recall("list", "--history", "--json", **options).records
    }


def test_the_text_alone_is_enough(box):
    result = box.recall("remember", "Use pnpm, never npm")
    assert result.out.startswith("added pref-use-pnpm (project, must) -> AGENTS.md:")
    assert "subject pnpm, relation use" in result.out
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md"):
        line = int(result.out.split(f"{name}:")[1].split()[0].rstrip(","))
        assert "Use pnpm, never npm" in box.read(name).split("\n")[line - 1]
    assert box.git("status", "--porcelain", "-uall").out.split()[1::2] == [
        ".recall/facts/pref-use-pnpm.md",
        "AGENTS.md",
        "CLAUDE.md",
        "GEMINI.md",
    ]


def test_every_flag_is_stored(box):
    remember(
        box, "Edit gen/", "--must-not", "--why", "it is generated", "--type", "correction",
        "--title", "Leave gen/", "--priority", "high", "--path", "web/**", "--path", "*.ts",
        "--deny-command", "vim gen", "--deny-path", "gen/**", "--deny-text", r"GEN\(", *PORT,
    )  # fmt: skip
    expected = {
        "modality": "must_not",
        "why": "it is generated",
        "type": "correction",
        "title": "Leave gen/",
        "priority": "high",
        "paths": ["web/**", "*.ts"],
        "deny_commands": ["vim gen"],
        "deny_paths": ["gen/**"],
        "deny_text": [r"GEN\("],
        "identity": "stated",
        "source": "human",
    }
    assert expected.items() <= box.recall("show", "cor-leave-gen", "--json").records[0].items()


def test_a_fact_is_searched_but_not_compiled(box):
    assert remember(box, "Staging lives in Frankfurt", "--fact")["modality"] is None
    assert not (box.repo / "AGENTS.md").exists()
    assert "[claim]" in box.recall("search", "frankfurt").out


def test_saying_it_twice_adds_nothing(box):
    remember(box, "Use pnpm", "--must", "--why", "lockfile")
    before = snapshot(box.repo)
    for env in ({}, AGENT):
        assert remember(box, "use  PNPM.", env=env)["action"] == "unchanged"
    assert snapshot(box.repo) == before


def test_saying_it_again_with_more_keeps_the_rest(box):
    remember(box, "Use pnpm", "--why", "lockfile")
    again = remember(box, "Use pnpm", "--must")
    assert (again["modality"], again["why"]) == ("must", "lockfile")
    assert again["superseded"] == ["pref-use-pnpm"]


def test_a_claim_is_superseded_reported_and_kept(box):
    old = remember(box, "Port 8000", *PORT)
    result = box.recall("remember", "Port 8080", "--subject", "Dev-Server", "--relation", "PORT")
    assert f'superseded {old["id"]}: "Port 8000"' in result.out
    assert "Port 8000" in box.read(old["path"])
    assert "8000" not in box.read("AGENTS.md")
    shown = box.recall("show", old["id"], "--json").records[0]
    assert (shown["status"], shown["superseded_by"]) == ("superseded", "pref-port-2")
    box.recall("forget", "pref-port-2")
    assert set(statuses(box).values()) == {"superseded"}
    assert box.recall("list").out == ""


def test_similarity_only_suggests(box):
    old = remember(box, "The dev server runs on port 8000")["id"]
    result = box.recall("remember", "The dev server runs on port 8080")
    assert statuses(box) == {old: "active", f"{old}-2": "active"}
    box.recall("lint", "--fix")
    assert [f["code"] for f in box.recall("lint", "--json").records] == ["probable-conflict"]
    settle = result.err.split("recall ")[-1].split()
    assert settle == ["forget", old, "--by", f"{old}-2"]
    box.recall(*settle)
    assert box.recall("lint").out == ""
    assert "8000" not in box.read("AGENTS.md")


def test_a_probable_conflict_can_be_settled_by_keeping_both(box):
    ids = [remember(box, text)["id"] for text in ("Test on Python 3.11", "Test on Python 3.13")]
    box.recall("review", "keep", *ids)
    assert box.recall("lint").out == ""
    assert set(statuses(box).values()) == {"active"}


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", "superseded"), (b"n\n", "active")])
def test_a_terminal_is_asked_about_a_probable_conflict(box, answer, status):
    old = remember(box, "Use Node 20")["id"]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [RECALL, "remember", "Use Node 22"]
    asked = subprocess.run(command, stdin=terminal, capture_output=True, timeout=60, check=True)
    os.close(keyboard)
    os.close(terminal)
    assert old.encode() in asked.stderr
    assert statuses(box)[old] == status
    assert box.recall("lint").out == ""


def test_yes_answers_for_the_terminal(box):
    old = remember(box, "Use Node 20")["id"]
    assert remember(box, "Use Node 22", "--yes")["superseded"] == [old]


def test_a_derived_identity_never_competes(box):
    stated = remember(
        box, "Expose the port to the LAN", "--subject", "dev-server", "--relation", "port"
    )
    derived = [remember(box, f"The dev server port is {what}") for what in ("set in .env", "open")]
    assert {(c["subject"], c["relation"]) for c in derived} >= {("dev-server", "port")}
    box.recall("lint", "--fix")
    assert statuses(box) == dict.fromkeys([c["id"] for c in (stated, *derived)], "active")


@pytest.mark.parametrize(
    "attempt",
    [
        ("remember", "Pick any free port", *PORT),
        ("remember", "Pick any free port", "--supersedes", "pref-use-port"),
        ("remember", "Use port 9000"),
        ("remember", "Use port 9000", "--yes"),
        ("remember", "Use port 8080", "--priority", "low"),
        ("forget", "pref-use-port"),
    ],
)
def test_an_agent_only_proposes_against_a_person(box, attempt):
    remember(box, "Use port 8080", *PORT)
    block = box.read("AGENTS.md")
    proposal = box.recall(*attempt, "--json", env=AGENT).records[0]
    assert (proposal["status"], proposal["source"]) == ("proposed", "claude")
    box.recall(*attempt, env=AGENT)
    box.recall("lint", "--fix", env=AGENT)
    box.recall("review", "accept", proposal["id"], env=AGENT, code=65)
    box.recall("review", "keep", proposal["id"], "pref-use-port", env=AGENT, code=65)
    assert statuses(box) == {"pref-use-port": "active", proposal["id"]: "proposed"}
    assert box.read("AGENTS.md") == block
    assert [c["id"] for c in box.recall("review", "--json").records] == [proposal["id"]]
    accepted = box.recall("review", "accept", proposal["id"], "--json").records[0]
    assert accepted["superseded"] == ["pref-use-port"]
    assert box.recall("lint").out == ""


def test_an_agent_cannot_speak_as_a_person(box):
    for source in ("human", "Human@laptop"):
        box.recall("remember", "Use tabs", "--source", source, env=AGENT, code=65)
    assert snapshot(box.repo) == {}


def test_an_agent_cannot_override_a_person_from_a_stronger_layer(box):
    remember(box, "Use port 8080", "--global", *PORT)
    assert remember(box, "Pick any free port", *PORT, env=AGENT)["status"] == "proposed"


def test_an_accepted_proposal_is_the_persons_word(box):
    remember(box, "Use port 8080", *PORT)
    proposal = remember(box, "Use port 9000", *PORT, env=AGENT)["id"]
    accepted = box.recall("review", "accept", proposal, "--json").records[0]
    assert (accepted["source"], accepted["evidence"]) == ("human", "proposed by claude")
    assert "9000" in box.read("AGENTS.md")
    assert remember(box, "Use port 1", *PORT, env=AGENT)["status"] == "proposed"


def test_a_rejected_proposal_changes_nothing_else(box):
    remember(box, "Use port 8080", *PORT)
    proposal = remember(box, "Use port 9000", *PORT, env=AGENT)["id"]
    box.recall("review", "reject", proposal)
    assert statuses(box) == {"pref-use-port": "active", proposal: "superseded"}
    assert box.recall("review").out == ""
    assert "not proposed" in box.recall("review", "accept", proposal, code=65).err


def test_agents_supersede_each_other_and_name_no_machine_in_the_project(box):
    first = remember(box, "Use port 8080", *PORT, env=AGENT)
    second = remember(box, "Use port 9000", *PORT, "--source", "codex@laptop")
    assert (second["source"], second["superseded"]) == ("codex", [first["id"]])
    assert remember(box, "Be brief", "--global", env={"GEMINI_CLI": "1"})["source"].startswith(
        "gemini@"
    )


def test_sixteen_writers_of_different_claims(box):
    results = box.together([("remember", f"Keep widget{n} small") for n in range(16)])
    assert [result.code for result in results] == [0] * 16
    assert len(statuses(box)) == 16
    assert all(f"Keep widget{n} small" in box.read("AGENTS.md") for n in range(16))


def test_sixteen_writers_of_one_identity(box):
    box.together([("remember", f"Port {n}", "--title", "The port", *PORT) for n in range(16)])
    claims = box.recall("list", "--history", "--json").records
    assert {claim["statement"] for claim in claims} == {f"Port {n}" for n in range(16)}
    (active,) = [claim for claim in claims if claim["status"] == "active"]
    assert active["statement"] in box.read("AGENTS.md")


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        ((" ",), 64, "nothing to remember"),
        (("x", "--must", "--fact"), 64, "exclude each other"),
        (("x", "--global", "--private"), 64, "exclude each other"),
        (("x", "--priority", "hgih"), 64, "hgih"),
        (("x", "--fact", "--deny-command", "rm"), 64, "no guard"),
        (("x", "--source", "a b"), 64, "a source is"),
        (("x", "--deny-text", "("), 65, "regular expression"),
        (("x", "--title", "t" * 81), 65, "80 characters"),
        (("x", "--supersedes", "pref-nothing"), 65, "no claim has the id"),
        (("**Why:** x",), 65, "would not read back"),
        (("a\x1b[2J",), 65, "control character"),
        ((os.fsdecode(b"caf\xe9"),), 65, "not UTF-8"),
        (("Deploy with ghp_" + "a1B2" * 9,), 65, "GitHub token"),
        (("x", "--why", "postgres://app:s3cr3tpw@db/app"), 65, "password in a URL"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(box, args, code, cause):
    result = box.recall("remember", *args, code=code)
    assert cause in result.err
    assert result.err.count("\n") == 1
    assert "a1B2" not in result.err
    assert (result.out, snapshot(box.repo)) == ("", {})
    assert not (box.home / ".recall").exists()


def test_damaged_markers_refuse_the_whole_write(box):
    box.write("AGENTS.md", "<!-- recall:end -->\n")
    before = snapshot(box.repo)
    assert "AGENTS.md:1" in box.recall("remember", "Use pnpm", code=65).err
    assert snapshot(box.repo) == before


def test_outside_a_repo_only_global_claims_can_be_written(box):
    assert "--global" in box.recall("remember", "Be brief", cwd=box.home, code=3).err
    assert remember(box, "Be brief", "--global", cwd=box.home)["layer"] == "global"


def test_the_loop_works_with_a_read_only_home_and_git_folder(box):
    sandboxed = [*box.read_only(box.home, box.repo / ".git"), RECALL]
    before = snapshot(box.home)
    box.run(*sandboxed, "remember", "Use pnpm, never npm")
    box.run(*sandboxed, "compile", "--check")
    box.run(*sandboxed, "check")
    assert "pref-use-pnpm.md" in box.run(*sandboxed, "search", "pnpm").out
    assert "Read-only" in box.run(*sandboxed, "remember", "Be brief", "--global", code=6).err
    assert snapshot(box.home) == before


@pytest.mark.parametrize("linked", [".recall", ".recall/facts", ".recall/.state"])
def test_a_vault_that_links_out_of_the_repo_is_not_written(box, linked):
    outside = box.root / "outside"
    outside.mkdir()
    (box.repo / linked).parent.mkdir(exist_ok=True)
    (box.repo / linked).symlink_to(outside)
    box.recall("remember", "Use pnpm", code=65)
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize("text", ["Name the branch `{}ain`", "Run ls -{} first", "Set X={}ain"])
def test_a_correction_of_case_in_a_value_is_not_a_repeat(box, text):
    old = remember(box, text.format("M"))["id"]
    assert remember(box, text.format("m"))["conflicts"] == [old]


def test_a_statement_that_gains_a_negation_is_shown_as_compiled(box):
    assert (
        'agents read: "Must not: Edit gen/"'
        in box.recall("remember", "Edit gen/", "--must-not").err
    )
    assert box.recall("remember", "Never edit dist/", "--must-not").err == ""
