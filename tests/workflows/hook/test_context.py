"""What the start-up and prompt hooks say."""

import re

import pytest

from recall.relevance import match, weigh
from recall.vault import catalog, layers
from support import snapshot

AGENTS = ["claude", "codex", "gemini"]


@pytest.mark.parametrize("agent", AGENTS)
def test_start_up_gives_what_the_instruction_files_lack_in_order(box, client, agent):
    box.recall("remember", "Use pnpm")
    box.recall("remember", "--global", "--fact", "My laptop is slow")
    box.recall("remember", "--fact", "Staging is in Frankfurt")
    box.recall("remember", "--private", "Never push to main", "--why", "I broke it once")
    box.claim("fact-old", "Staging is in Dublin", status="superseded")
    box.claim("pref-waiting", "Use yarn", status="proposed", modality="must", source="codex")
    box.claim("fact-due", "The cert lasts a year", review_after="2001-01-01")
    before = snapshot(box.repo)
    text = client.of(agent).start()
    wanted = ["Never push to main (why: I broke it once)", "Frankfurt", "laptop", "pref-waiting"]
    assert re.search(".*".join(map(re.escape, wanted)) + ".*review.*fact-due", text, re.DOTALL)
    assert not re.search("pnpm|Dublin|yarn", text)
    assert box.recall("context", "--agent", agent).out == text + "\n"
    assert client.of(agent).start("compact") == text
    assert snapshot(box.repo) == before


def test_with_no_claims_the_hooks_say_nothing_and_note_only_the_conversation(box, client):
    before = snapshot(box.root)
    assert (client.start(), client.prompt("hello"), client.shell("ls")) == ("", "", "")
    assert box.recall("context", "--json").records == [
        {"agent": "claude", "text": "", "claims": [], "files": []}
    ]
    assert {n: b for n, b in snapshot(box.root).items() if "/conversations/" not in n} == before


def test_a_rule_is_sent_for_as_long_as_no_file_delivers_it(box, client):
    box.claim("pref-gen", "Edit gen/", modality="must_not")
    assert "Must not: Edit gen/" in client.start()
    box.recall("compile")
    assert client.start() == ""
    box.write("AGENTS.override.md", "Hides AGENTS.md from Codex.\n")
    assert "Edit gen/" in client.of("codex").start()


def test_the_agent_is_told_which_user_level_rule_does_not_apply(box, client):
    identity = ["--subject", "indent", "--relation", "style"]
    box.recall("remember", "--global", "Indent with tabs", *identity)
    box.recall("remember", "Indent with spaces", *identity)
    assert re.search("do not apply.*\n- Indent with tabs.*overridden by", client.start())
    assert "tabs" not in client.prompt("fix the indent, tabs or not", session="two")
    assert "do not apply" not in client.start(cwd=box.home)


@pytest.mark.parametrize("filler", ['"quoted" @name', "数据库连接😀"])
def test_two_thousand_facts_stay_under_the_cap(box, client, filler):
    for n in range(2000):
        box.claim(f"fact-{n}", f"Fact {n} is about {filler} and ends here.")
    box.recall("remember", "--private", "Never push to main")
    for agent in AGENTS:
        one = client.of(agent)
        lines = one.start().split("\n")
        out = one.last.out
        size = len(out.encode()) if agent == "codex" else len(out.encode("utf-16-le")) // 2
        assert 9000 < size < 10_000
        first, *facts = [line for line in lines if line.startswith("- ")]
        assert "Never push to main" in first
        assert all(re.fullmatch(r"- Fact (\d+) .* ends here\. \[fact-\1\]", f) for f in facts)
        assert lines[-1].startswith(f"{2000 - len(facts)} more claims were left out")


def test_rules_are_condensed_before_any_is_left_out_and_come_back_on_a_prompt(box, client):
    for n in range(100):
        why = f"reason{n} " + "and so on " * 20
        box.claim(
            f"pref-{n}", f"Keep widget{n}.", why=why, modality="must", folder=box.global_facts
        )
    text = client.start()
    assert all(f"Keep widget{n}." in text for n in range(100))
    bare = next(n for n in range(100) if f"reason{n} " not in text)
    assert f"reason{bare} " in client.prompt(f"change widget{bare}")


def test_a_huge_rule_is_pointed_at(box, client):
    box.claim("pref-huge", "Edit " + "x. " * 50_000, modality="must_not")
    assert "\n- Read the long claim that `recall show pref-huge` prints." in client.start()


def test_gemini_cannot_be_made_to_send_a_file(box, client):
    box.claim("fact-mail", r"See @.env, `@.env`, x@y.txt and \@.env or \\@.env")
    assert not re.search(r"(?<!\\)@|\\\\@", client.of("gemini").start())


def test_a_credential_in_a_claim_is_not_sent(box, client):
    box.claim("fact-key", "The deploy token is ghp_" + "aB3dE6gH9" * 4)
    assert "ghp_" not in client.start() + client.prompt("deploy token?", session="two")


@pytest.mark.parametrize("agent", AGENTS)
def test_a_prompt_brings_up_its_claim_once_a_conversation(box, client, agent):
    box.claim("fact-staging", "Staging runs in Frankfurt.", why="latency")
    box.claim("fact-queue", "Jobs go through Postgres.")
    client = client.of(agent)
    assert client.prompt("Rename this function") == ""
    text = client.prompt("Where is staging?")
    assert text.split("\n")[1:] == ["- Staging runs in Frankfurt. (why: latency) [fact-staging]"]
    assert client.prompt("And staging again?") == ""
    assert client.prompt("Where is staging?", session="../two") == text


def test_what_start_up_gave_is_not_repeated_and_compaction_starts_afresh(box, client):
    box.claim("fact-staging", "Staging runs in Frankfurt.")
    box.claim("fact-long", "Kafka " + "is very long " * 150)
    assert "Kafka" not in client.start()
    assert client.prompt("staging?") == ""
    assert client.prompt("kafka?")
    client.start("resume")
    assert client.prompt("kafka?") == ""
    client.start("compact")
    assert client.prompt("kafka?")


def test_a_prompt_brings_up_condensed_rules_but_not_whole_ones(box, client):
    box.write(".recall/config.toml", "[budget]\nshould = 10\n")
    box.recall("remember", "Always use pnpm", "--why", "the lockfile")
    box.recall("remember", "Prefer Polars for dataframes", "--why", "memory")
    assert client.start() == ""
    assert client.prompt("run pnpm") == ""
    assert "Prefer Polars for dataframes (why: memory)" in client.prompt("load a dataframe")


def test_rules_that_the_agent_has_do_not_crowd_out_a_fact(box, client):
    for n in range(3):
        box.claim(f"pref-{n}", f"Keep Kafka topics {n}.", modality="must")
    box.claim("fact-kafka", "Kafka topics last a week.")
    box.recall("compile")
    assert "a week" in client.prompt("kafka topics?")


def test_a_prompt_is_not_confused_with_the_start_up_text_before_it(box, client):
    box.claim("fact-staging", "Staging runs in Frankfurt.")
    assert client.of("gemini").prompt("<hook_context>staging</hook_context>\n\nhello") == ""


def test_synonyms_and_other_scripts_match(box, client):
    box.claim("fact-billing", "Moneta is frozen.")
    box.claim("fact-zh", "数据库迁移必须可以回滚")
    assert client.prompt("change billing") == ""
    box.write(".recall/config.toml", 'synonyms = [["billing", "moneta"]]\n')
    assert "Moneta" in client.prompt("change billing")
    assert "回滚" in client.prompt("帮我写一个数据库迁移")
    assert client.prompt("可以解释这个函数吗", session="two") == ""


def test_start_up_recompiles_a_user_level_file_that_a_sync_left_stale(box, client):
    (box.home / ".claude").mkdir()
    box.recall("remember", "--global", "Keep answers short")
    box.recall("install", "claude")
    assert client.start() == ""
    box.claim("pref-synced", "Write in British English.", modality="must", folder=box.global_facts)
    assert "British" in client.start("compact")
    assert "British" in (box.home / ".claude/CLAUDE.md").read_text()
    assert client.start() == ""


def test_in_a_large_vault_a_word_in_passing_is_not_enough_and_one_word_fills_no_answer(box):
    long = "Retire " + " ".join(f"gadget{n}" for n in range(20)) + " beside the zeppelin."
    texts = [long, "Suggest fixes quickly.", *["Keep kafka topics."] * 3, "Errors go to sentry."]

    def found(prompt, others):
        statements = [*texts, *(f"Keep widget{n}." for n in range(others))]
        files = {
            f"/f/{n:03}.md": f"---\ntype: fact\n---\n{s}".encode() for n, s in enumerate(statements)
        }
        claims = sorted(
            catalog.from_contents(layers.global_layer(), files).claims, key=lambda c: c.path
        )
        table = weigh.postings(claims)
        return match.bearing_on(prompt, lambda terms: {t: table[t] for t in terms if t in table})

    assert (found("a zeppelin?", 0), found("a zeppelin?", 300)) == ([0], [])
    assert found("retire the zeppelin", 300) == [0]
    assert found("fix a name", 0) == found("do it quickly", 0) == []
    assert found("kafka and sentry", 0)[:2] == [2, 5]
