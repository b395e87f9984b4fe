"""The real clients get a repo's hand-written instructions once, and only where they apply."""

import pytest

from helpers import clients

TRUST_HOOKS = {"codex": ["--dangerously-bypass-hook-trust", "-s", "workspace-write"]}
TOP, WEB, API = "Water the fern.", "Paint the shed.", "Sweep the yard."


@pytest.fixture
def tree(box):
    clients.set_up(box)
    box.write("CLAUDE.md", f"# Notes\n\n- {TOP}\n")
    box.write("web/AGENTS.md", f"{WEB}\n")
    box.write("api/AGENTS.md", f"{API}\n")
    box.write("web/a.ts", "let a\n")
    box.commit()


@pytest.mark.parametrize("name", clients.NAMES)
def test_top_level_text_arrives_once_and_a_folders_once_it_is_touched(box, tree, name):
    box.recall("install", name)
    calls = [clients.shell(name, line) for line in ("git log -1", "cat web/a.ts", "ls web")]
    sent = clients.run(box, name, calls=calls, flags=TRUST_HOOKS.get(name, ()))
    counts = [[request.count(text) for text in (TOP, WEB, API)] for request in sent[:4]]
    assert counts == [[1, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 0]]
    assert box.git("status", "--porcelain").out == ""


@pytest.mark.parametrize(
    ("name", "tool"),
    [("claude", "Read"), ("claude", "Write"), ("gemini", "read_file"), ("gemini", "write_file")],
)
def test_a_file_that_the_client_loads_with_a_tool_is_not_doubled(box, tree, name, tool):
    box.write(f"web/{name.upper()}.md", "Oil the gate.\n")
    box.write(".claude/rules/ts.md", "---\npaths: ['**/*.ts']\n---\nTrim the hedge.\n")
    box.recall("install", name)
    reads = "ead" in tool
    given = {"file_path": str(box.repo / ("web/a.ts" if reads else "web/new.ts"))}
    calls = [(tool, given if reads else given | {"content": "x"})]
    flags = ["--permission-mode", "acceptEdits"] if name == "claude" else []
    sent = clients.run(box, name, calls=calls, flags=flags)
    texts = (WEB, "Oil the gate.", "Trim the hedge.")
    assert [[request.count(text) for text in texts] for request in sent[:2]] == [[0] * 3, [1] * 3]


@pytest.mark.parametrize("kind", ["Explore", "Plan", "general-purpose"])
def test_a_claude_subagent_gets_the_top_level_text_once(box, tree, kind):
    box.write("GEMINI.md", "Oil the gate.\n")
    box.recall("install", "claude")
    task = {"description": "look", "prompt": "Count the zeppelins", "subagent_type": kind}
    sent = clients.run(box, "claude", prompt="Go on, parent", calls=[("Agent", task)])
    inner = next(
        request for request in sent if "zeppelins" in request and "on, parent" not in request
    )
    assert [inner.count(text) for text in (TOP, "Oil the gate.")] == [1, 1]
