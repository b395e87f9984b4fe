"""At the end of a turn, what it changed is judged once, whatever program changed it."""

import sys

import pytest


@pytest.fixture
def ruled(box):
    box.claim("pref-log", "Never log.", modality="must_not", deny_text=r"'console\.log\('")
    box.claim("pref-gen", "Never edit gen/.", modality="must_not", deny_paths="gen/**")
    box.write("a.js", "console.log(0)\n")
    box.write("gen/a.txt", "a\n")
    box.commit()


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_scripts_forbidden_lines_and_paths_send_the_agent_back_once(box, ruled, client, agent):
    client = client.of(agent)
    client.begin_turn()
    box.write("a.js", "console.log(0)\nok()\n  console.log(1)\n")
    box.write("new/b.js", "console.log(2)\r\n")
    (box.repo / "gen/a.txt").unlink()
    assert client.end_turn(stop_hook_active=True) == ""
    reason = client.end_turn()
    assert 'The rule: "Never log."\na.js:3: console.log(1)\nnew/b.js:1: console.log(2)\n' in reason
    assert "forbids changing gen/a.txt" in reason
    assert "confirm" in reason
    assert client.end_turn() == ""


@pytest.mark.parametrize("staged", [False, True])
def test_earlier_uncommitted_work_is_not_the_turns_fault(box, ruled, client, staged):
    box.write("a.js", "console.log(0)\nconsole.log(1)\n")
    box.write("b.js", "console.log(2)\n")
    box.write("gen/b.txt", "b\n")
    (box.repo / "gen/a.txt").unlink()
    if staged:
        box.git("add", "-A")
    client.begin_turn()
    box.write("a.js", "if (x) {\n  console.log(0)\n  console.log(1)\n}\n")
    (box.repo / "b.js").rename(box.repo / "c.js")
    box.commit()
    assert client.end_turn() == ""
    client.begin_turn()
    box.write("c.js", "console.log(2)\nconsole.log(2)\n")
    box.commit()
    assert "c.js:2: " in client.end_turn()


def test_what_a_pull_brings_is_not_the_turns_fault(box, ruled, client):
    box.git("checkout", "-qb", "theirs")
    box.write("gen/a.txt", "console.log(1)\n")
    box.commit(env={"GIT_AUTHOR_DATE": "2020-01-01T00:00:00Z"})
    box.git("checkout", "-q", "main")
    client.begin_turn()
    box.git("merge", "-q", "--no-ff", "-m", "merge", "theirs")
    assert client.end_turn() == ""


def test_a_file_that_must_change_with_another(box, client):
    box.claim("pref-a", "Log changes.", modality="must", paths="src/**", require_paths="NEWS.md")
    for name, wanted in (
        ("docs/a.md", False),
        ("src/a.py", True),
        ("NEWS.md", False),
        ("src/b", False),
    ):
        client.begin_turn()
        box.write(name, "x")
        assert ("requires a change under `NEWS.md`" in client.end_turn()) == wanted


def test_a_command_that_must_pass_before_the_turn_ends(box, client):
    box.claim(
        "pref-a", "Lint.", modality="must", require_commands="make lint", require_before="stop"
    )
    client.begin_turn()
    assert client.end_turn() == ""
    for runs in (False, True):
        client.begin_turn()
        box.write("a.py", str(runs))
        client.whole_call("make lint" if runs else "ls")
        assert ("requires `make lint`" in client.end_turn()) == (not runs)


def test_with_no_rule_to_judge_no_process_is_started_and_no_text_is_kept(box, ruled, client):
    box.write("b.js", "my private words\n")
    client.begin_turn()
    assert not any(b"private" in p.read_bytes() for p in (box.home / ".local").rglob("*.turn"))
    for path in box.repo.glob(".recall/facts/*"):
        path.unlink()
    script = (
        "import sys; from recall_cli.main import main;"
        "sys.addaudithook(lambda e, _: e in ('os.posix_spawn', 'subprocess.Popen') and print(e));"
        "main()"
    )
    for event in ("UserPromptSubmit", "Stop"):
        stdin = f'{{"hook_event_name": "{event}", "session_id": "two"}}'
        assert (
            box.run(sys.executable, "-c", script, "hook", "--agent=claude", stdin=stdin).out == ""
        )
