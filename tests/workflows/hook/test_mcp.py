"""The MCP server, spoken to over stdio as the clients do."""

import json
from contextlib import contextmanager
from importlib.util import find_spec

from support import RECALL, need, snapshot


@contextmanager
def server(box, name, **options):
    need(find_spec("mcp"), "the mcp extra")
    process = box.start(RECALL, "mcp", **options)

    def send(**message):
        process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        process.stdin.flush()

    def ask(method, **params):
        send(id=1, method=method, params=params)
        return json.loads(process.stdout.readline())["result"]

    def call(tool, *, fails=False, **arguments):
        result = ask("tools/call", name=tool, arguments=arguments)
        text = result["content"][0]["text"]
        assert result["isError"] == fails, text
        return text if fails or tool == "context" else json.loads(text)

    try:
        client = {"name": name, "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        send(method="notifications/initialized")
        yield ask, call
    finally:
        result = box.finish(process)
    assert (result.code, result.out) == (0, "")


def test_the_tools_answer(box):
    box.write("docs/queue.md", "# Queue\n\nWe dropped Redis.\n")
    with server(box, "codex-mcp-client") as (ask, call):
        hints = {
            t["name"]: t["annotations"].get("readOnlyHint") for t in ask("tools/list")["tools"]
        }
        assert hints == dict.fromkeys(("search", "list", "show", "context"), True) | dict.fromkeys(
            ("remember", "edit", "forget")
        )
        assert call("search", query="why drop redis")["hits"][0]["path"] == "docs/queue.md"
        assert call("search", query="zebra")["unknown_words"] == ["zebra"]
        added = call("remember", text="Use pnpm", why="the lockfile", deny_text=["npm i"])
        assert (added["action"], added["source"]) == ("added", "codex")
        assert "Use pnpm" in box.read("AGENTS.md")
        assert call("remember", text="use pnpm.")["action"] == "unchanged"
        assert call("search", query="pnpm", kinds=["claim"])["hits"][0]["id"] == added["id"]
        assert call("show", id=added["id"])["why"] == "the lockfile"
        call("remember", text="Call me Sam", layer="private")
        assert "Call me Sam" in call("context")


def test_a_client_is_never_a_person_and_gets_the_same_refusals(box):
    name = box.recall("remember", "Use port 8000", "--json").records[0]["id"]
    with server(box, "Human") as (_, call):
        waiting = call("remember", text="Use port 9000", supersedes=[name], source="human")
        assert (waiting["status"], waiting["source"]) == ("proposed", "mcp")
        before = snapshot(box.repo)
        token = "ghp_" + "aB3dE6gH9" * 4
        assert token not in call("remember", text=f"Use {token}", fails=True)
        assert "nothing to remember" in call("remember", text=" ", fails=True)
        assert "too long" in call("remember", text="No", deny_text=["(a+)+$"], fails=True)
        assert "no claim has the id" in call("show", id="../../x", fails=True)
        assert "limit" in call("search", query="x", limit=0, fails=True)
        assert snapshot(box.repo) == before


def test_outside_a_repo_the_global_claims_serve(box):
    with server(box, "claude-code", cwd=box.home) as (_, call):
        assert "git" in call("remember", text="Be brief", fails=True)
        assert call("remember", text="Be brief", layer="global")["source"].startswith("claude@")
        assert call("search", query="brief")["hits"][0]["layer"] == "global"


def test_a_client_edits_forgets_and_lists_within_an_agents_limits(box):
    theirs = box.recall("remember", "Unit tests run on Jest", "--json").records[0]["id"]
    with server(box, "codex") as (_, call):
        added = call("remember", text="Run unit tests first", require_commands=["make test"])
        assert added["related"] == [theirs]
        assert added["related_claims"][0]["command"] == f"recall forget {theirs} --by {added['id']}"
        edited = call("edit", id=added["id"], guard_level="warn")
        assert (edited["require_commands"], edited["guard_level"]) == (["make test"], "warn")
        assert call("forget", id=edited["id"])["status"] == "superseded"
        assert [claim["id"] for claim in call("list")["claims"]] == [theirs]
        assert call("edit", id=theirs, why="speed")["status"] == "proposed"
        assert call("forget", id=theirs)["status"] == "proposed"
    assert box.recall("undo", "--json", env={"CLAUDECODE": "1"}).records[0]["source"] == "codex"
