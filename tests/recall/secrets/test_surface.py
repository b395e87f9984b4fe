"""Stored values stay out of claims and instruction files, and a leak can be purged."""

import json
from base64 import b64encode, encodebytes, urlsafe_b64encode
from html import escape
from textwrap import wrap
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.secrets.disguises import line_of, masked
from recall.vault import frontmatter
from support import snapshot


@given(st.text(st.characters(categories=["L", "N", "P"]), min_size=6), st.binary(max_size=70))
def test_every_encoding_is_found(value, neighbour):
    data = value.encode()
    for spelling in (
        value,
        data.hex(),
        data.hex().upper(),
        quote(value, safe=""),
        quote_plus(value),
        b64encode(data).decode(),
        urlsafe_b64encode(neighbour + data + neighbour).decode(),
    ):
        assert line_of(value, f"\n \nsee {spelling} here") == 3
    assert line_of(value, encodebytes(neighbour + data).decode())


def test_short_values_and_other_text_are_not_found():
    assert line_of("8080", "port 8080") is None
    assert line_of("s3cret-value", "s3cret and value") is None


def test_remember_refuses_a_stored_value(keeper, value):
    for args in ([f"Use {value}"], ["Use it", "--global", "--why", value.encode().hex()]):
        result = keeper.recall("remember", *args, code=65)
        assert "API_KEY" in result.err
        assert value not in result.err
    assert snapshot(keeper.repo) == {}


@pytest.mark.parametrize("name", ["CLAUDE.md", ".cursor/rules/a.mdc", ".recall/facts/a.md"])
@pytest.mark.slow
def test_compile_and_check_name_the_key_and_line(keeper, value, name):
    keeper.write(name, f"---\n---\nSend {quote(value)} along.\n")
    keeper.git("add", "-A")
    before = snapshot(keeper.repo)
    for args, code in ((["compile"], 65), (["check"], 1), (["check", "--staged"], 1)):
        result = keeper.recall(*args, code=code)
        assert f"{name}:3: " in result.out + result.err
        assert "API_KEY" in result.out + result.err
        assert "Zq8" not in result.out + result.err
    assert snapshot(keeper.repo) == before


def test_a_locked_store_is_said_and_the_pattern_check_still_runs(keeper):
    del keeper.env["RECALL_PASSPHRASE"]
    for args in (["remember", "Use pnpm"], ["compile"], ["check"]):
        result = keeper.recall(*args)
        assert (result.out + result.err).count("was skipped") == 1
    keeper.recall("remember", "Use ghp_" + "a1B2" * 9, code=65)


@pytest.mark.parametrize("layer", [[], ["--global"], ["--private"]])
def test_a_purge_leaves_the_value_in_no_file(box, layer):
    leak, other = "plum7ferry9quilt", box.new_repo("other")
    box.write("AGENTS.md", "Mine.\n")
    claim = box.recall("remember", f"Log in with {leak}", *layer, "--json").records[0]["id"]
    box.recall("remember", "Keep commits small")
    for folder in (box.repo, other):
        box.recall("search", leak, cwd=folder, code=None)
        box.recall("show", claim, cwd=folder, code=None)
    box.recall("forget", claim, "--purge", env={"CLAUDECODE": "1"}, code=65)
    assert leak not in str(box.recall("forget", claim, "--purge"))
    assert [name for name, data in snapshot(box.root).items() if leak.encode() in data] == []
    assert "Keep commits small" in box.read("AGENTS.md")
    box.recall("search", leak, code=1)
    box.recall("check")


def test_a_broken_claim_can_be_purged_and_history_is_mentioned(box):
    path = box.write(".recall/facts/a.md", "No frontmatter.\n")
    box.commit()
    assert "git's history still holds it" in box.recall("forget", "a", "--purge").err
    assert not path.exists()


@given(st.text(st.characters(categories=["L", "N", "P"]), min_size=12), st.binary(max_size=70))
def test_masking_takes_every_encoding_out_and_leaves_the_other_lines(value, neighbour):
    data = value.encode()
    for spelling in (value, data.hex(), quote(value), encodebytes(neighbour + data).decode()):
        text = masked(value, f"a\n{spelling}\nand {spelling}\nz")
        assert line_of(value, text) is None
        assert (text[:2], text[-2:]) == ("a\n", "\nz")
    assert masked("s3cret-value", "Use s3cret%2Dvalue here") == "Use [redacted] here"


@pytest.mark.parametrize("locked", [False, True])
@pytest.mark.slow
def test_harvest_and_promote_store_no_secret(keeper, value, locked):
    note = f"- The staging login is {value} for now\n- Always send {quote(value, safe='')} along\n"
    keeper.write(keeper.home / ".codex/memories/MEMORY.md", note)
    said = keeper.recall("harvest", env={"RECALL_PASSPHRASE": ""} if locked else {}).err
    assert ("was skipped" in said) == locked
    keeper.recall("normalize")
    keeper.recall("promote", keeper.write(keeper.root / "chat.md", f"Never share {value} at all."))
    stored = snapshot(keeper.home / ".recall")
    assert not [name for name, data in stored.items() if b"zq8" in (name.encode() + data).lower()]
    assert "The staging login is [redacted] for now" in keeper.recall("review").out


@pytest.mark.slow
def test_no_command_of_import_export_why_or_lint_repeats_a_secret(keeper, value):
    text = f"- Log in with {value}\n- Sign commits\n"
    keeper.write("CLAUDE.md", text)
    keeper.commit(f"Add {value}")
    results = [keeper.recall("import", "--move", code=65), keeper.recall("lint", code=1)]
    assert all("CLAUDE.md:1: " in result.out + result.err for result in results)
    assert keeper.read("CLAUDE.md") == text
    keeper.write("CLAUDE.md", "- Log in with the key\n")
    results.append(keeper.recall("why", "Log in"))
    keeper.commit(f"Drop {value}")
    results.append(keeper.recall("why", "Log in"))
    assert "Log in with [redacted]" in results[-1].out
    keeper.claim("fact-a", f"It is {value}", folder=keeper.global_facts)
    results += [keeper.recall("export", "--format=ssss", "--global", code=65)]
    results += [keeper.recall("lint", code=1), keeper.recall("why", "--json", "It is")]
    assert "Zq8" not in str(results)
    assert not (keeper.repo / "memory-vault").exists()


def test_an_agent_changes_no_secret_of_a_person(keeper):
    before = keeper.store.read_bytes()
    for args in (["set", "API_KEY"], ["unbind", "API_KEY"], ["keyring", "--remove"]):
        result = keeper.recall("secret", *args, stdin="another", env={"CLAUDECODE": "1"}, code=65)
        assert "for a person" in result.err
    assert keeper.store.read_bytes() == before


def test_a_purge_reaches_held_claims_the_vaults_pages_and_the_claims_that_name_it(box):
    leak, identity = "plum7ferry9quilt", ["--global", "--subject", "a", "--relation", "b"]
    note = box.write(box.home / ".codex/memories/MEMORY.md", f"## Prod\n- The login is {leak}\n")
    box.recall("remember", f"Sign in with {leak}", *identity)
    box.recall("remember", "Sign in with the key", *identity)
    box.recall("remember", f"Log in with {leak}", "--global")
    box.recall("harvest")
    box.recall("cycle")
    names = [path.stem for path in box.home.rglob(f"*{leak}*.md")]
    assert len(names) == 3
    left = {
        c for n in names for c in box.recall("forget", n, "--purge", "--json").records[0]["copies"]
    }
    note.unlink()
    (holding,) = [name for name, data in snapshot(box.home).items() if leak.encode() in data]
    assert holding.startswith(".recall/archive/")
    assert f"~/{holding}" in left
    assert box.recall("lint").out == ""


def test_a_file_that_an_instruction_file_imports_is_checked_too(keeper, value):
    keeper.write("CLAUDE.md", "@docs/a.md\n")
    keeper.write("docs/a.md", "See @b.md.\n")
    keeper.write("docs/b.md", f"@a.md\nSend {value}\n")
    assert "docs/b.md:2: " in keeper.recall("compile", code=65).err


def test_a_value_is_found_when_it_is_escaped():
    value = "pa\"ss\\w<é>'123"
    data, wrapped = value.encode(), "\n> ".join(wrap(b64encode(value.encode()).decode(), 9))
    in_a_claim = frontmatter.render({"title": value, "deny_text": [value]}).split("\n")[1:3]
    for text in (*in_a_claim, json.dumps(value), escape(value), data.hex(":"), f"> {wrapped}"):
        assert line_of(value, text) == 1, text


def test_repairing_a_shared_id_copies_no_stored_value(keeper, value):
    keeper.claim("pref-a", "Use tabs.", created="2024-01-01")
    newer = f"---\nid: pref-a\ncreated: 2025-01-01\n---\n\nSend {value} along.\n"
    keeper.write(".recall/facts/pref-b.md", newer)
    assert "API_KEY" in keeper.recall("lint", "--fix", code=65).err
    assert not (keeper.repo / ".recall/facts/pref-a-2.md").exists()
