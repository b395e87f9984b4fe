"""Guards that ask, warn or require a command, as the tool hook applies them."""

import pytest

AGENTS = ("claude", "codex", "gemini")


def rule(box, claim_id="pref-a", statement="Keep the rule.", **fields):
    box.claim(claim_id, statement, modality="must", **fields)


def test_ask_goes_to_the_user_and_a_client_that_cannot_ask_refuses(box, client):
    rule(box, deny_commands="git push", guard_level="ask")
    answer = client.send("PreToolUse", tool_name="Bash", tool_input={"command": "git push"})
    assert answer["hookSpecificOutput"]["permissionDecision"] == "ask"
    assert "Keep the rule." in answer["hookSpecificOutput"]["permissionDecisionReason"]
    assert "cannot ask" in client.of("codex").shell("git push")


@pytest.mark.parametrize("agent", AGENTS)
def test_warn_lets_the_call_run_and_quotes_the_rule_each_time(box, client, agent):
    rule(box, statement="Prefer\n\nrg.", deny_commands="grep", guard_level="warn")
    client = client.of(agent)
    for _ in range(2):
        assert client.whole_call("grep x").count("rule pref-a forbids running `grep`.\n") == 1
    assert client.whole_call("rg x") == ""


def test_the_strictest_rule_decides_whatever_its_layer(box, client):
    rule(box, "pref-a", folder=box.global_facts, deny_commands="npm", guard_level="ask")
    rule(box, "pref-b", deny_commands="npm", guard_level="warn")
    rule(box, "pref-c", deny_commands="npm install")
    assert "pref-c" in client.shell("npm install")


@pytest.mark.parametrize("agent", AGENTS)
def test_a_commit_waits_for_the_required_command_and_again_after_an_edit(box, client, agent):
    rule(box, require_commands="make check", paths="src/**")
    box.commit()
    client = client.of(agent)
    box.write("docs/a.md", "x")
    assert client.shell("git commit -am x") == ""
    box.write("src/a.py", "x")
    refusal = client.shell("git add -A && git commit -m x")
    assert "requires `make check` to pass before a commit" in refusal
    assert f"The repo {box.repo} asks" in refusal
    for line in ("echo make check", "make check --help", "make build"):
        client.whole_call(line)
    client.whole_call("make check", answer={"llmContent": "Output: no\nExit Code: 2"})
    client.whole_call("make check", answer={"exit_code": 1})
    assert client.shell("git commit -m x")
    client.whole_call("make check")
    assert client.shell("git commit -m x") == client.shell("git push") == ""
    client.wait_for_the_clock()
    box.write("docs/a.md", "y")
    assert client.shell("git commit -m x") == ""
    assert client.shell("echo y > src/a.py; git commit -m x")
    box.write("src/a.py", "by a script")
    assert client.shell("git commit -m x")


@pytest.mark.parametrize(
    ("line", "passes"),
    [
        ("make check && git commit -m x", True),
        ("ls; make check 2>&1 && git add -A && git commit -m 'a; b && c' && git push", True),
        ('make check &&\n  git commit -m "$(cat <<E\nx\nE\n)"', True),
        ("make check; git commit -m x", False),
        ("make check || git commit -m x", False),
        ("make check | tail && git commit -m x", False),
        ("make check && ls; git commit -m x", False),
        ("git commit -m x && make check", False),
        ("make check && sed -i s/a/b/ a.py && git commit -am x", False),
    ],
)
def test_a_run_earlier_in_the_line_counts_only_if_the_commit_depends_on_it(
    box, client, line, passes
):
    rule(box, require_commands="make check")
    box.write("a.py", "")
    assert (client.shell(line) == "") == passes


def test_a_push_needs_a_run_after_the_changes_in_its_commits(box, client):
    rule(box, require_commands="make check", require_before="push", paths="src/**")
    box.write("src/a.py", "x")
    assert client.shell("git commit -m x") == ""
    box.commit()
    assert "before a push" in client.shell("git push")
    client.whole_call("make check")
    box.commit()
    assert client.shell("git push") == ""


def test_claudes_monitor_tool_is_guarded(box, client):
    rule(box, deny_commands="npm install")
    assert client.tool("Monitor", command="npm install")
    box.recall("install", "claude")
    assert "|Monitor" in box.read(box.home / ".claude/settings.json")


def test_a_repos_guards_hold_in_its_submodules(box, client):
    rule(box, deny_commands="npm install")
    library = box.new_repo("library")
    box.commit(cwd=library)
    box.git("-c", "protocol.file.allow=always", "submodule", "add", str(library), "vendor/lib")
    assert client.shell("cd vendor/lib && npm install")
    assert client.shell("npm install", cwd=box.repo / "vendor/lib")
    assert client.shell(f"cd {library} && npm install") == ""


@pytest.mark.parametrize("agent", AGENTS)
def test_the_hook_says_when_a_guard_lapses_with_its_broken_file(box, client, agent):
    rule(box, deny_commands="[npm install")
    box.write(".recall/facts/other.md", "no frontmatter, and no guard")
    client = client.of(agent)
    said = client.whole_call("npm install")
    assert ("pref-a.md" in said, "does not hold" in said, "other.md" in said) == (True, True, False)
    assert client.shell("npm install") == ""
    assert "does not hold" in client.last.err
    assert client.whole_call("npm install") == ""
