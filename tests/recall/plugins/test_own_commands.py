"""Verbs of one's own, and the trust that a repo's need."""

import json
import shutil

import pytest

from recall.git import repo as repos
from recall.plugins import trust

ECHO = 'printf "[%s]" "$@"'
LINE = "This project's own commands: "


def test_arguments_arrive_as_they_were_given(box, cli):
    cli("command", "create", "show-args", ECHO, "--global")
    args = ["a b", "$(touch x); `touch x`", "--", "--json", "", "*", "'\"\n"]
    assert box.recall("show-args", *args).out == "".join(f"[{arg}]" for arg in args)
    assert not (box.repo / "x").exists()


def test_a_script_comes_from_a_file_or_stdin_and_keeps_its_exit_code(box, cli):
    box.write("tool.py", "import os, sys\nprint(os.environ['RECALL_TOP'], input())\nsys.exit(9)\n")
    cli("command", "create", "tool", "tool.py", "--global")
    assert box.recall("tool", stdin="in\n", code=9).out == f"{box.repo} in\n"
    box.recall("command", "create", "tool", "-", "--global", "--replace", stdin="#!/bin/cat\nhi\n")
    assert box.recall("tool").out == "#!/bin/cat\nhi\n"
    assert sorted(p.name for p in (box.home / ".recall/commands").iterdir()) == [
        "tool.sh",
        "tool.toml",
    ]


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        (("search", "true"), 65, "recall's own commands"),
        (("Search", "true"), 65, "recall's own commands"),
        (("../x", "true"), 65, "cannot name a command"),
        (("x", "scripts/gone.sh"), 64, "is not a file"),
        (("x", " "), 65, "is empty"),
        (("x",), 64, "either SCRIPT or --step"),
        (("x", "--step", "serch a"), 64, "did you mean `search`"),
        (("x", "--step", "x"), 64, "another of recall's verbs"),
        (("x", "--step", "list 'a"), 64, "does not parse"),
        (("x", "true", "-d", "two\nlines"), 65, "one line"),
        (("x", "echo ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2lM4"), 65, "credential"),
    ],
)
def test_a_bad_command_is_refused_and_nothing_is_written(cli, state, args, code, cause):
    assert cause in cli("command", "create", *args, code=code).err
    assert state() == {}


def test_a_cloned_verb_cannot_shadow_a_built_in_and_a_broken_one_is_named(box, cli):
    box.write(".recall/commands/version.toml", 'script = "x.sh"\n')
    box.write(".recall/commands/half.toml", "steps = [")
    box.write(".recall/commands/x.sh", "touch ran")
    cli("trust")
    assert "recall" in cli("version").out
    listed = cli("command", "list", "--json")
    assert listed.records == []
    assert all(f"{name}.toml:1: skipped" in listed.err for name in ("version", "half"))
    cli("command", "rm", "half")
    assert not (box.repo / "ran").exists()


def test_steps_chain_verbs_through_their_json_lines(box, cli):
    box.claim("fact-a", "It costs $(touch x); much.", subject="price")
    box.claim("fact-b", "-rf is an option.", subject="flag")
    create = ("command", "create", "--global")
    cli(*create, "echo", ECHO)
    cli(*create, "count", "wc -l")
    cli(*create, "about", "--step", "list --subject {1}", "--step", "echo <{statement}> {{id}}")
    cli(*create, "total", "--step", "recall list {args}", "--step", "count")
    cli(*create, "each", "--step", "list", "--step", "show {id}")
    cli(*create, "posing", "--step", "list --subject flag", "--step", "echo {statement}")
    cli(*create, "hits", "--step", "search {args}", "--step", "count")
    assert box.recall("about", "price").out == "[<It costs $(touch x); much.>][{id}]"
    assert box.recall("total").out.strip() == "2"
    assert [row["id"] for row in box.recall("each", "--json").records] == ["fact-a", "fact-b"]
    assert "would be read as an option" in cli("posing", code=65).err
    assert "takes 1 argument" in cli("about", code=64).err
    assert box.recall("hits", "walrus", code=1).out == ""
    assert not (box.repo / "x").exists()


def test_a_circle_of_steps_ends(box):
    box.write(box.home / ".recall/commands/a.toml", 'steps = [["b"]]')
    box.write(box.home / ".recall/commands/b.toml", 'steps = [["a"]]')
    assert "calls itself" in box.recall("a", code=65).err


def test_verbs_are_listed_without_being_run_and_global_ones_are_never_tracked(box, cli):
    (box.home / ".claude").mkdir()
    cli("install", "claude")
    cli("command", "create", "mine", "touch ran", "--global", "-d", "Personal")
    cli("command", "create", "ship", "touch ran", "-d", "Ship it.")
    cli("command", "create", "odd", "touch ran", "-d", "See @secret <!-- recall:end --> *")
    box.write(".git/info/exclude", "local.*\n")
    cli("command", "create", "local", "touch ran")
    assert "Ship it. (needs `recall trust`)" in cli("--help").out
    assert "Personal" in cli("mine", "--help").out
    (line,) = [line for line in box.read("AGENTS.md").split("\n") if "recall ship" in line]
    odd = "`recall odd` (`See @secret &lt;!-- recall:end --> *`)"
    assert line == f"{LINE}{odd}, `recall ship` (Ship it)."
    user_level = (box.home / ".claude/CLAUDE.md").read_text()
    assert ("`recall mine` (Personal)" in user_level, "ship" in user_level) == (True, False)
    box.git("add", "-A")
    cli("check", "--staged")
    for name in ("ship", "odd"):
        cli("command", "rm", name)
    cli("command", "rm", "mine", "--global")
    assert not any(p.exists() for p in (box.repo / "AGENTS.md", box.home / ".claude/CLAUDE.md"))
    assert not (box.repo / "ran").exists()
    assert not [*box.repo.glob(".recall/inbox/*"), *box.home.glob(".recall/inbox/*")]


def test_a_global_verb_written_by_hand_reaches_the_agent_at_its_next_start(box, cli):
    (box.home / ".claude").mkdir()
    cli("remember", "--global", "Keep answers short")
    cli("install", "claude")
    start = json.dumps({"hook_event_name": "SessionStart", "cwd": str(box.repo)})
    box.recall("hook", "--agent", "claude", stdin=start)
    box.write(box.home / ".recall/commands/mine.toml", 'steps = [["list"]]')
    box.recall("hook", "--agent", "claude", stdin=start)
    assert "`recall mine`" in (box.home / ".claude/CLAUDE.md").read_text()


def test_a_repos_verb_runs_only_while_it_is_as_it_was_trusted(box, cli, state):
    cli("command", "create", "hi", "echo hello")
    cli("command", "create", "other", "true")
    assert "recall trust" in box.recall("hi", code=65).err
    cli("trust", "--show", code=1)
    before = state()
    cli("trust")
    assert state() == before
    cli("command", "rm", "other")
    assert box.recall("hi").out == "hello\n"
    for name in ("commands/hi.sh", "commands/helper", "plugins/x/__pycache__/a.pyc"):
        cli("trust")
        box.write(f".recall/{name}", "echo changed")
        assert f"{name} is not as it was" in box.recall("hi", code=65).err
    cli("trust")
    box.recall("hi", cwd=shutil.copytree(box.repo, box.root / "clone"), code=65)
    cli("trust", "--revoke")
    box.recall("hi", code=65)


def test_only_a_person_can_trust(box, cli, monkeypatch):
    cli("command", "create", "hi", "true")
    cli("command", "create", "sly", "recall trust", "--global")
    assert "is for a person" in box.recall("sly", code=65).err
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "is for a person" in cli("trust", "--yes", code=65).err
    cli("trust", "--show", code=1)


def test_trust_covers_no_link_and_cannot_come_with_the_repo(box, cli, monkeypatch):
    cli("command", "create", "hi", "true")
    cli("trust")
    shutil.copytree(box.home / ".local/share", box.repo / "data")
    (box.repo / ".recall/commands/lib").symlink_to("../../src")
    assert not trust.holds(repos.require())
    assert "a link" in cli("trust", code=65).err
    (box.repo / ".recall/commands/lib").unlink()
    monkeypatch.setenv("XDG_DATA_HOME", str(box.repo / "data"))
    assert not trust.holds(repos.require())
    assert "inside the repo" in cli("trust", code=65).err


@pytest.mark.parametrize(
    ("codec", "end", "cause"),
    [("utf-8", "\r\n", "end in CR"), ("utf-8-sig", "\n", "a BOM"), ("utf-16", "\n", "not UTF-8")],
)
def test_a_script_saved_on_windows_is_converted_or_else_named(box, cli, codec, end, cause):
    saved = '#!/usr/bin/env sh\nif true; then\n  echo "é $1"\nfi\n'.replace("\n", end).encode(codec)
    cli("command", "create", "greet", box.write("greet.sh", saved), "--global")
    assert box.recall("greet", "you").out == "é you\n"
    box.write(box.home / ".recall/commands/greet.sh", saved)
    assert cause in box.recall("greet", code=65).err


def test_an_own_command_keeps_a_name_that_a_later_release_took(box):
    box.write(".recall/commands/audit.toml", 'steps = [["version"]]\n')
    assert "no rules to audit" in box.recall("audit").out
    box.write(box.home / ".recall/commands/undo.toml", 'steps = [["version"]]\n')
    assert box.recall("undo").out == box.recall("version").out
