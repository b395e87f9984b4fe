"""Each claim is one row of the index, and a row is never trusted over its file."""

import json
import sqlite3
from contextlib import closing

import pytest

from recall.git import repo as repos
from recall.index import claim_rows
from recall.vault import catalog, layers
from support import RECALL


@pytest.fixture
def stored(box, settle, index_file):
    box.claim("pref-tabs", "Indent with tabs.", modality="must", deny_commands="npm install")
    settle()
    box.recall("compile")
    box.recall("index")
    return index_file.with_name("claims.db")


def statements(path):
    with closing(sqlite3.connect(path)) as db:
        return [statement for (statement,) in db.execute("SELECT statement FROM claims")]


def denied(box, line, *prefix):
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": line}}
    return "deny" in box.run(*prefix, RECALL, "hook", "--agent=claude", stdin=json.dumps(event)).out


def test_a_changed_letter_never_reaches_a_tracked_file(box, stored):
    assert statements(stored) == ["Indent with tabs."]
    before = box.read("AGENTS.md")
    for command in (("check",), ("compile",), ("remember", "Sign commits")):
        stored.write_bytes(stored.read_bytes().replace(b"with tabs", b"with taps"))
        box.recall(*command)
        assert "with tabs" in box.read("AGENTS.md")
    assert box.read("AGENTS.md") != before


def test_a_full_index_repairs_a_changed_letter(box, stored):
    for path in stored.parent.glob("*.db"):
        path.write_bytes(path.read_bytes().replace(b"with tabs", b"with taps"))
    box.recall("index", "--full")
    assert statements(stored) == ["Indent with tabs."]
    assert not any(b"taps" in path.read_bytes() for path in stored.parent.glob("*.db"))


def test_a_changed_guard_is_read_again_from_its_file(box, stored):
    assert denied(box, "npm install")
    stored.write_bytes(stored.read_bytes().replace(b"npm install", b"npm instill"))
    assert denied(box, "npm install")


def test_claims_are_refreshed_while_prose_is_being_indexed(box, stored, index_file, settle):
    with closing(sqlite3.connect(index_file)) as prose:
        prose.execute("BEGIN EXCLUSIVE")
        box.claim("pref-tabs", "Indent with spaces.", modality="must")
        settle()
        assert box.recall("compile").err == ""
    assert statements(stored) == ["Indent with spaces."]


def test_stale_rows_in_a_read_only_home_change_no_answer(box, stored, settle):
    assert denied(box, "npm install")
    box.claim("pref-tabs", "Indent with spaces.", modality="must", deny_commands="yarn add")
    settle()
    sandbox = box.read_only(box.home)
    box.run(*sandbox, RECALL, "compile")
    assert "with spaces" in box.read("AGENTS.md")
    assert [denied(box, line, *sandbox) for line in ("npm install", "yarn add x")] == [False, True]
    assert statements(stored) == ["Indent with tabs."]


def test_a_guard_stops_holding_once_an_unguarded_claim_names_it(box, stored, settle):
    assert denied(box, "npm install")
    box.claim("pref-any", "Indent as you like.", modality="must", supersedes="pref-tabs")
    settle()
    assert [denied(box, "npm install") for _ in range(2)] == [False, False]


@pytest.mark.parametrize(
    "fields",
    [
        {"paths": '["a b", "c,d"]', "confidence": "0.5", "identity": "derived"},
        {"topics": '["one\\x1etwo", "nul\\0"]'},
        {"modality": "mustt"},
        {"created": "yesterday", "titel": "x"},
    ],
    ids=["lists", "separators", "broken", "warnings"],
)
def test_a_row_gives_back_what_its_file_holds(box, settle, fields):
    path = box.claim("fact-a", "Café 日本語.", **fields)
    settle()
    repo = repos.require()
    parsed = catalog.from_contents(layers.project_layer(repo), {str(path): path.read_bytes()})
    assert [repr(claim_rows.load(repo)) for _ in range(2)] == [repr(parsed)] * 2
