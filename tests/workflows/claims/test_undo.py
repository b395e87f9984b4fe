"""`undo`: byte for byte, within the limits on agents, and never at the cost of other text."""

import json
import shlex
from pathlib import Path

import pytest

from recall.git import repo as repos
from recall_workflows.adopt import adopt
from recall_workflows.claims import undo
from support import snapshot

AGENT = {"CLAUDECODE": "1"}
STEPS = ".recall/.state/undo"


def state(box):
    """Each file of the repo and the home folder, but for recall's caches and logs."""
    ours = (".state/", ".claude/recall/", ".local/")
    return {k: v for k, v in snapshot(box.root).items() if not any(part in k for part in ours)}


@pytest.mark.parametrize("layer", ["", "--global", "--private"])
def test_each_command_is_taken_back_in_turn(box, layer):
    box.write("AGENTS.md", "Mine.\r\n")
    box.write(box.home / ".claude/CLAUDE.md", "Mine.\r\n")
    box.recall("install", "claude")
    states = []
    for line, env in (
        ("remember 'Use pnpm' --deny-command npm", {}),
        ("edit pref-use-pnpm --why speed", {}),
        ("forget pref-use-pnpm-2", {}),
        ("restore pref-use-pnpm", {}),
        ("forget pref-use-pnpm", AGENT),
        ("review accept cor-forget-pref-use-pnpm", {}),
    ):
        states.append(state(box))
        box.recall(*shlex.split(f"{line} {layer}"), env=env)
        assert state(box) != states[-1]
    for before in reversed(states):
        box.recall("undo")
        assert state(box) == before
    assert "nothing to undo" in box.recall("undo", code=65).err


def test_an_import_that_moved_lines_is_taken_back(box):
    box.write("CLAUDE.md", "# Shop\r\n\r\n- Never push to main.\r\n- Always run the tests.\r\n")
    before, repo = state(box), repos.require()
    with undo.recorded(repo, "import"):
        adopt.apply(adopt.plan(adopt.ImportRequest(repo, move=True)))
    assert len(box.recall("list", "--json").records) == 2
    box.recall("undo")
    assert state(box) == before
    assert not (box.repo / ".recall/facts").exists()


def test_a_move_between_layers_is_one_step_and_leaves_nothing_personal_in_the_repo(box):
    box.recall("remember", "Use pnpm", "--private", env=AGENT)
    before = state(box)
    box.recall("review", "accept", "pref-use-pnpm", "--to", "project")
    assert not (box.repo / STEPS).exists()
    box.recall("undo", cwd=box.new_repo("other"), code=65)
    box.recall("undo")
    assert {k: v for k, v in state(box).items() if not k.startswith("other")} == before


def test_a_file_that_changed_since_stops_all_of_it(box):
    box.recall("remember", "Use pnpm")
    box.write("CLAUDE.md", box.read("CLAUDE.md") + "Mine.\n")
    before = state(box)
    assert "CLAUDE.md has changed since" in box.recall("undo", code=65).err
    assert state(box) == before


def test_what_is_taken_back_is_kept_in_a_backup_even_with_a_read_only_home(box):
    box.read_only(box.home, box.repo / ".git")
    claim = box.read(box.recall("remember", "Use pnpm", "--json").records[0]["path"])
    backup = box.recall("undo", "--json").records[0]["backup"]
    assert claim.encode() in snapshot(box.repo / backup).values()
    assert box.git("status", "--porcelain").out == ""


def test_an_agent_takes_back_only_an_agents_command(box):
    box.recall("remember", "Use pnpm")
    box.recall("remember", "Be brief", env=AGENT)
    box.recall("undo", env=AGENT)
    assert "is for a person" in box.recall("undo", env=AGENT, code=65).err
    assert [claim["id"] for claim in box.recall("list", "--json").records] == ["pref-use-pnpm"]


@pytest.mark.parametrize("layer", [(), ("--global",)])
def test_purged_text_is_in_no_step_and_no_backup(box, layer):
    name = box.recall("remember", "Log in as zebrafish", *layer, "--json").records[0]["id"]
    box.recall("forget", name)
    box.recall("undo")
    box.recall("remember", "Be brief", *layer)
    box.recall("forget", name, "--purge")
    assert [name for name, data in snapshot(box.root).items() if b"zebrafish" in data] == []
    box.recall("undo", code=65)


@pytest.mark.parametrize("target", ["../outside", ".git/hooks/pre-commit", "inside"])
def test_a_step_that_came_with_the_repo_writes_nothing(box, target):
    step = ["remember", "human", "", [[target, "planted", None, 0o755]]]
    path = box.write(f"{STEPS}/{1:020}.json", json.dumps(step))
    if target == "inside":
        box.git("add", "-f", path)
    assert "delete it" in box.recall("undo", code=65).err
    assert not Path(target).exists()


def test_a_damaged_step_is_named(box):
    box.recall("remember", "Use pnpm")
    [step] = (box.repo / STEPS).iterdir()
    box.write(step, "[1,")
    assert step.name in box.recall("undo", code=65).err
