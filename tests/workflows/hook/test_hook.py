"""The hook as a process: its faults, its imports and its records."""

import json
import sys
import time

import platformdirs
import pytest

from recall import locations, usage
from support import RECALL, ROOT

START = {"hook_event_name": "SessionStart", "session_id": "a"}
PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": "staging or pnpm?"}
TOOL = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "npm i"}}
ALLOWED = TOOL | {"tool_input": {"command": "pnpm i"}}
HOOK = ("hook", "--agent", "claude")


@pytest.fixture
def vault(box):
    box.recall("remember", "Use pnpm", "--deny-command", "npm i", "--deny-text", "npm i")
    box.claim("fact-staging", "Staging runs in Frankfurt.")


@pytest.mark.parametrize(
    "stdin",
    [
        "",
        "{",
        "[]",
        pytest.param("[" * 100_000, id="deep"),
        '{"hook_event_name": "Stop"}',
        '{"hook_event_name": 1, "cwd": []}',
        '{"hook_event_name": "UserPromptSubmit", "prompt": "\\ud800\\u0000", "session_id": 1}',
        '{"hook_event_name": "SessionStart", "cwd": "\\u0000"}',
        '{"hook_event_name": "SessionStart", "cwd": "/no/such/folder"}',
        '{"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": null}',
    ],
)
def test_a_bad_event_goes_through(box, stdin):
    box.claim("fact-staging", "Staging runs in Frankfurt.", deny_paths="x")
    result = box.recall(*HOOK, stdin=stdin)
    assert result.out == ""
    assert result.err.count("\n") <= 1


@pytest.mark.parametrize("args", [(), ("--agent",), ("--agent", "nobody"), ("--what",)])
def test_bad_usage_goes_through(box, args):
    result = box.recall("hook", *args, stdin=json.dumps(TOOL))
    assert result.out == ""
    assert "claude, codex, gemini" in result.err


def test_a_closed_pipe_is_no_failure(box, vault):
    process = box.start(RECALL, *HOOK)
    process.stdout.close()
    process.stdin.write(json.dumps(START).encode())
    process.stdin.close()
    assert process.wait() == 0
    process.stderr.close()


def test_a_damaged_cache_and_config_stop_nothing(box, vault, client):
    assert client.start()
    for path in box.home.rglob("claims.db"):
        path.write_bytes(b"not a database" * 100)
    box.write(box.home / ".recall/config.toml", "accounts = [")
    box.write(".recall/facts/broken.md", "no frontmatter")
    assert client.shell("npm i")
    assert "Frankfurt" in client.prompt("staging?", session="two")
    assert "cannot be read: 1" in client.start()


def test_hooks_answer_where_nothing_can_be_written(box, vault):
    for event, word in ((START, "Frankfurt"), (PROMPT, "Frankfurt"), (TOOL, "deny")):
        result = box.run(*box.read_only(box.home, box.repo), RECALL, *HOOK, stdin=json.dumps(event))
        assert (word in result.out, result.err) == (True, "")


@pytest.mark.parametrize("event", [START, PROMPT, ALLOWED], ids=["start", "prompt", "tool"])
def test_a_warm_hook_imports_nothing_slow_and_no_prose_index(box, vault, event):
    time.sleep(0.05)  # A file that has only just changed is not trusted to the cache.
    box.recall(*HOOK, stdin=json.dumps(event))
    # Not through the installed script: the one that an older pip writes imports `re` itself.
    main = "from recall_cli.main import main; main()"
    done = box.run(sys.executable, "-X", "importtime", "-c", main, *HOOK, stdin=json.dumps(event))
    loaded = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    slow = """click yaml markdown_it typing pathlib dataclasses subprocess platformdirs json re
        tomllib hashlib filelock recall.search recall.index.db""".split()
    assert "recall_cli.fast_hook" in loaded
    assert bool(done.out) == (event is not ALLOWED)
    assert loaded.intersection(slow) == set()
    assert not list(box.home.rglob("index.db"))


def test_served_claims_are_logged_without_the_prompt(box, vault, client):
    client.prompt("staging, my little secret")
    client.start()
    client.shell("npm i")
    box.recall("show", "fact-staging")
    assert locations.data_folder() == platformdirs.user_data_dir("recall")
    folder = box.home / locations.data_folder()
    rows = [line.split("\t") for line in (folder / usage.LOG_NAME).read_text().splitlines()]
    assert [row[1:4] for row in rows] == [
        ["prompt", "project", "fact-staging"],
        ["start", "project", "fact-staging"],
        ["guard", "project", "pref-use-pnpm"],
        ["show", "project", "fact-staging"],
    ]
    assert not any(b"little" in p.read_bytes() for p in box.home.rglob("*") if p.is_file())


def test_the_records_are_bounded(box, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(box.root / "data"))
    folder = box.root / "data/recall"
    assert locations.data_folder() == platformdirs.user_data_dir("recall") == str(folder)
    for n in range(2 * usage.MOST_CONVERSATIONS):
        usage.record("start", None, [("global", "x" * 5000)])
        usage.Conversation("claude", str(n)).add(["global/x"])
    assert sum(p.stat().st_size for p in folder.glob("usage*")) < 2.1 * usage.MOST_LOG_BYTES
    assert len(list((folder / "conversations").iterdir())) <= usage.MOST_CONVERSATIONS


@pytest.mark.slow
def test_the_prompt_hook_meets_its_targets_on_both_halves_of_the_labelled_prompts(box):
    result = box.run(sys.executable, "-m", "eval.bench.prompting", cwd=ROOT)
    rows = [line.replace("%", "").split() for line in result.out.splitlines()[1:]]
    assert [row[:2] for row in rows] == [["tuning", "80"], ["held-out", "80"]]
    assert all(float(row[2]) >= 85 and float(row[3]) >= 90 for row in rows)


@pytest.mark.slow
def test_the_prompt_hook_meets_its_targets_among_real_imported_rules(box, shared):
    beside = ("--beside", shared / "data/instruction-files")
    result = box.run(sys.executable, "-m", "eval.bench.prompting", *beside, cwd=ROOT)
    rows = [line.replace("%", "").split() for line in result.out.splitlines()[1:]]
    assert [row[0] for row in rows] == ["tuning", "held-out", "imported"]
    assert all(float(row[2]) >= 85 and float(row[3]) >= 90 for row in rows)
