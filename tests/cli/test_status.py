"""`status` on the rules: budget bars, and what is left to do."""

import pytest

from helpers.terminal import on_terminal
from recall_cli import output
from support import RECALL, snapshot


@pytest.mark.parametrize(
    ("used", "total", "cells"),
    [(0, 100, 0), (1, 100, 1), (50, 100, 10), (99, 100, 19), (100, 100, 20), (9, 0, 20)],
)
def test_a_bar_is_empty_or_full_only_when_that_is_so(used, total, cells):
    assert output.gauge(used, total) == ("█" * cells, "░" * (20 - cells))


def test_the_bars_show_what_compile_counts(box):
    box.write(".recall/config.toml", "[budget]\nmust = 100\n")
    box.claim("a", "Use pnpm for every package of this repo", modality="must")
    box.claim("b", "Be brief", modality="should", folder=box.global_facts)
    box.recall("install", "gemini")
    section = next(r for r in box.recall("compile", "--json").records if r.get("name") == "must")
    used = section["used"]
    *_, project, personal = box.recall("status").out.splitlines()
    bar = "█" * (used // 5) + "░" * (20 - used // 5)
    assert project == f"project must   {bar}  {used}%  {used} of 100 characters, 1 rule"
    assert personal.startswith(f"global should  █{'░' * 19}   1%")
    (status,) = box.recall("status", "--json").records
    sizes = {"rules": 1, "used": used, "budget": 100, "condensed": 0}
    assert status["budgets"][0] == {"layer": "project", "name": "must", **sizes}
    assert (status["stale"], status["waiting"]) == ([], 0)


def test_it_names_the_next_step_for_each_trouble_and_changes_nothing(box):
    box.write(".recall/config.toml", "[budget]\nmust = 20\n")
    box.claim("a", "Use pnpm for every package", why="the lockfile is its own", modality="must")
    box.claim("b", "Use bun", status="proposed")
    before = snapshot(box.repo)
    screen = on_terminal(box, RECALL, "status")
    assert f"\x1b[31m{'█' * 20}" in screen
    for words in ("1 condensed", "raise [budget]", "run `recall compile`", "run `recall review`"):
        assert words in screen
    assert snapshot(box.repo) == before


def test_damaged_markers_cost_only_the_bars(box):
    box.claim("a", "Use pnpm", modality="must")
    box.write("AGENTS.md", "<!-- recall:end -->\n")
    result = box.recall("status")
    assert result.out.endswith("claim: 1 files, 1 chunks\n")
    assert "AGENTS.md:1" in result.err
