"""Editing JSON and TOML as text."""

import json
import tomllib

from hypothesis import example, given
from hypothesis import strategies as st

from recall_adapters import agents
from recall_adapters.settings import hook_entries, json_edit, registration, toml_edit

words = st.text('ab "\\/*,{}[]ó\n', max_size=5)
values = st.recursive(
    st.none() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
comments = st.sampled_from(["", "", " ", "\n", ' // a, "b }\n', "/* ] */", "\n  // c\n"])
PARTS = ("hooks", "mcp")


@given(
    st.dictionaries(words, values, min_size=1, max_size=3),
    st.sampled_from([None, 2, "\t"]),
    st.sampled_from(["\n", "\r\n"]),
    st.tuples(comments, comments, comments),
)
def test_our_entries_come_and_go_with_no_other_change(settings, indent, newline, notes):
    body = json.dumps(settings, indent=indent, ensure_ascii=False)[1:-1]
    text = f"{notes[0]}{{{notes[1]}{body}{notes[2]}}}".replace("\n", newline)
    gemini = agents.get("gemini")
    added = registration.added(gemini, PARTS, text, "")
    parsed = json_edit.parse(added, "", comments=True)
    assert len(hook_entries.ours({"hooks": parsed.pop("hooks")})) == len(
        gemini.hooks.protocol.events
    )
    assert list(parsed.pop("mcpServers")) == ["recall"]
    assert parsed == settings
    assert registration.added(gemini, PARTS, added, "") == added
    assert registration.removed(gemini, PARTS, added, "") == text


@given(st.lists(st.tuples(comments, comments), min_size=1, max_size=4), st.data())
def test_any_element_can_be_removed_and_every_comment_stays(notes, data):
    text = '{"k": [' + ",".join(f"{a}{n}{b}" for n, (a, b) in enumerate(notes)) + "]}"
    gone = data.draw(st.integers(0, len(notes) - 1))
    left = json_edit.remove(text, ["k", gone])
    assert json_edit.parse(left, "", comments=True)["k"] == [
        n for n in range(len(notes)) if n != gone
    ]
    assert left.count("/") == text.count("/")


@given(
    st.lists(
        st.sampled_from(["", "# c", "[mcp_servers.a]", "x = [\n  1,\n]", "[[t]]", 'y = "]"']),
        unique=True,
    ),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
    st.integers(0, 2),
)
@example(["[mcp_servers.a]", "[[t]]"], "\n", True, 0)
def test_a_toml_table_comes_and_goes_with_no_other_change(lines, newline, ended, mixed):
    text, keys = ("\n".join(lines) + "\n" * ended).replace("\n", newline), ("mcp_servers", "recall")
    text = text.replace("\r\n", "\n", mixed)
    added = toml_edit.put(text, keys, {"command": 'C:\\a "b"', "args": ["mcp"]})
    moved = toml_edit.put(added, keys, {"command": "/ó"})
    assert tomllib.loads(moved)["mcp_servers"]["recall"] == {"command": "/ó", "args": ["mcp"]}
    assert toml_edit.remove(moved, keys) == text


def test_removing_a_toml_table_keeps_the_comment_on_the_next_one():
    ours = '[mcp_servers.recall]\ncommand = "r"\n\n[mcp_servers.recall.env]\nA = "b"\n'
    text = f"a = 1\n\n{ours}\n# about z\n[z]\n"
    assert toml_edit.remove(text, ("mcp_servers", "recall")) == "a = 1\n\n# about z\n[z]\n"
