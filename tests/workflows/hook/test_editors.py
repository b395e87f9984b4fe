"""The clients that we only read about, given events in the shapes that their makers document."""

import json

import pytest

PRIVATE, IN_FOLDER = "Never push on Fridays", "Pages here take no inline styles."


@pytest.fixture(autouse=True)
def rules(box):
    box.claim("pref-npm", "Never use npm", modality="must_not", deny_commands='["npm"]')
    box.recall("remember", PRIVATE, "--private", "--deny-path", "gen/**")
    box.write("web/AGENTS.md", f"{IN_FOLDER}\n")
    box.write("web/a.js", "let a\n")
    box.commit()


def answer(box, hook, event, **options):
    stdin = "\ufeff" + json.dumps(event)
    result = box.recall("hook", "--agent", hook, stdin=stdin, cwd=box.home, **options)
    assert not result.err
    return json.loads(result.out) if result.out else None


def cursor(box, hook, name, **fields):
    common = {"conversation_id": "c", "cursor_version": "2", "workspace_roots": [str(box.repo)]}
    return answer(box, hook, {"hook_event_name": name, "cwd": "", **common, **fields})


def vs_code(box, hook, name, env=None, **fields):
    common = {"timestamp": "2026-02-09T10:30:00Z", "session_id": "s", "cwd": str(box.repo)}
    found = answer(box, hook, {"hook_event_name": name, **common, **fields}, env=env)
    return found and found["hookSpecificOutput"]


def antigravity(box, tool=None, **args):
    fields = {"toolCall": {"name": tool, "args": args}} if tool else {"invocationNum": 1}
    common = {"conversationId": "c", "workspacePaths": [str(box.repo)]}
    return answer(box, "antigravity", common | fields)


def shell(line):
    return {"tool_name": "Shell", "tool_input": {"command": line}}


@pytest.mark.parametrize("hook", ["cursor", "claude"])
def test_cursor_is_answered_in_its_own_dialect(box, hook):
    box.recall("remember", "Keep answers terse", "--global")
    start = cursor(box, hook, "sessionStart")["additional_context"]
    assert [start.count(rule) for rule in (PRIVATE, "Keep answers terse")] == [1, 1]
    refusal = cursor(box, hook, "preToolUse", **shell("npm i"))
    assert refusal["permission"] == "deny"
    assert "Never use npm" in refusal["agent_message"]
    assert cursor(box, hook, "preToolUse", **shell("cat web/a.js")) is None
    after = cursor(box, hook, "postToolUse", **shell("cat web/a.js"))
    assert IN_FOLDER in after["additional_context"]


@pytest.mark.parametrize(
    ("end", "sent_back"),
    [({"status": "completed"}, True), ({"status": "aborted"}, False), ({"loop_count": 1}, False)],
)
def test_cursor_is_sent_back_once_and_never_after_the_user_stopped_it(box, client, end, sent_back):
    assert cursor(box, "cursor", "beforeSubmitPrompt", prompt="Never use npm?") is None
    client.wait_for_the_clock()
    box.write("gen/out.txt", "x")
    said = cursor(box, "cursor", "stop", **end) or {}
    assert ("gen/out.txt" in said.get("followup_message", "")) == sent_back


def test_a_required_command_counts_in_cursor_only_if_it_passed(box):
    box.recall("remember", "Check first", "--require-command", "make", "--before", "commit")
    for status in (2, 0):
        cursor(
            box, "cursor", "postToolUse", **shell("make"), tool_output=f'{{"exitCode":{status}}}'
        )
        assert bool(cursor(box, "cursor", "preToolUse", **shell("git commit"))) == bool(status)


@pytest.mark.parametrize("hook", ["copilot", "claude"])
def test_vs_code_is_answered_with_its_own_tools(box, hook):
    def decision(tool, **given):
        found = vs_code(box, hook, "PreToolUse", tool_name=tool, tool_input=given)
        return found and found.get("permissionDecision")

    path = str(box.repo / "gen/out.txt")
    assert PRIVATE in vs_code(box, hook, "SessionStart", source="new")["additionalContext"]
    assert decision("run_in_terminal", command="npm i") == "deny"
    assert decision("create_file", filePath=path, content="x") == "deny"
    edit = {"filePath": path, "oldString": "a", "newString": "b"}
    assert decision("replace_string_in_file", **edit) == "deny"
    assert decision("multi_replace_string_in_file", replacements=[edit]) == "deny"
    assert decision("read_file", filePath=path) is None
    assert decision("semantic_search", query="npm") is None


def test_claudes_hook_is_silent_to_a_client_that_has_its_own(box):
    box.recall("install", "claude", "cursor", "copilot")
    assert cursor(box, "claude", "sessionStart") is None
    assert cursor(box, "claude", "preToolUse", **shell("npm i")) is None
    assert vs_code(box, "claude", "SessionStart") is None
    assert cursor(box, "cursor", "sessionStart")
    assert vs_code(box, "copilot", "SessionStart")
    assert vs_code(box, "claude", "SessionStart", env={"CLAUDE_PROJECT_DIR": str(box.repo)})


@pytest.mark.parametrize(("old", "new"), [("{", "{{"), ("preToolUse", "preCompact")])
def test_claudes_hook_answers_a_client_whose_own_would_not_run(box, old, new):
    box.recall("install", "claude", "cursor")
    own = box.home / ".cursor/hooks.json"
    own.write_text(own.read_text().replace(old, new, 1))
    assert cursor(box, "claude", "preToolUse", **shell("npm i"))["permission"] == "deny"


def test_antigravity_gets_each_text_once_before_a_call_of_the_model(box):
    def told():
        found = antigravity(box)
        return found["injectSteps"][0]["systemMessage"]["systemMessage"] if found else ""

    assert PRIVATE in told()
    assert told() == ""
    assert antigravity(box, "view_file", AbsolutePath=str(box.repo / "web/a.js")) is None
    assert IN_FOLDER in told()
    assert told() == ""


def test_antigravity_is_refused_or_told_nothing(box):
    box.recall("remember", "Check first", "--require-command", "make", "--before", "commit")
    path = str(box.repo / "gen/out.txt")
    assert antigravity(box, "run_command", CommandLine="npm i")["decision"] == "deny"
    assert antigravity(box, "write_to_file", TargetFile=path, CodeContent="")["decision"] == "deny"
    assert antigravity(box, "run_command", CommandLine="git commit")["decision"] == "deny"
    assert antigravity(box, "run_command", CommandLine="make") is None
    assert antigravity(box, "run_command", CommandLine="git commit") is None
