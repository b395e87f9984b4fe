"""Reading a Total Recall vault, and writing one."""

import os

import yaml

from recall.vault.claim import GUARD_FIELDS
from support import snapshot

VAULT = ".agent/skills/total-recall/memory-vault"


def node(box, category, slug, title, body, **fields):
    fields = {
        "status": "active",
        "subject": "agent",
        "predicate": "knows",
        "object": "it",
        **fields,
    }
    head = "".join(f"{key}: {value}\n" for key, value in fields.items())
    head += f"type: memory\nslug: {slug}\ncategory: {category}\ntitle: {title}\n"
    box.write(f"{VAULT}/{category}/{slug}.md", f"---\n{head}---\n{body}\n")


def test_a_vault_is_adopted_with_its_meaning_and_history(box, claims):
    node(
        box,
        "invariants",
        "money",
        "Never store money as floats",
        "Keep amounts in cents.\n\n```\n1\n```",
        modality="must_not",
        priority="absolute",
        confidence="0.9",
        supersedes="[floats]",
        decay="\n  half_life_days: 180",
        source="\n  type: chat\n  agent: codex",
    )
    node(box, "invariants", "floats", "Round floats", "Round floats late.", status="deprecated")
    node(box, "anti-patterns", "sleep", "Sleep in tests", "Wait for an event.", modality="must_not")
    node(box, "patterns", "small", "Small modules", "", modality="should")
    node(box, "preferences", "tabs", "Use tabs", "", status="draft", modality="preference")
    node(box, "preferences", "freeze", "Hold releases", "", expires_at="2001-01-01T00:00:00Z")
    node(box, "facts", "leak", "Token", "ghp_" + "a1B2" * 9)
    box.write(f"{VAULT}/facts/broken.md", "no frontmatter\n")
    before = snapshot(box.repo / ".agent")
    result = box.recall("import", "--move")
    assert "leak.md" in result.err
    assert "broken.md" in result.err
    assert snapshot(box.repo / ".agent") == before
    found = {claim["id"]: claim for claim in claims("--history").values()}
    assert {name: (c["status"], c["modality"]) for name, c in found.items()} == {
        "pref-money": ("active", "must_not"),
        "pref-floats": ("superseded", "must"),
        "cor-sleep": ("active", "must_not"),
        "pat-small": ("active", None),
        "pref-tabs": ("proposed", "should"),
        "pref-freeze": ("superseded", "should"),
    }
    kept = [
        found["pref-money"][k]
        for k in ("priority", "confidence", "half_life_days", "source", "supersedes")
    ]
    assert kept == ["absolute", 0.9, 180, "codex", ["pref-floats"]]
    assert "```\n1\n```" in box.read(found["pref-money"]["path"])
    assert "- Never store money as floats. Keep amounts in cents.\n" in box.read("AGENTS.md")
    assert "- Must not: Sleep in tests (why: Wait for an event.)\n" in box.read("AGENTS.md")
    assert "added 0 claims" in box.recall("import", VAULT).out


def test_an_export_has_the_required_fields_and_comes_back_whole(box, claims):
    box.recall(
        "remember",
        'Edit "gen/": all, of it',
        "--must-not",
        "--why",
        "generated",
        "--path",
        "*.{a,b}",
    )
    box.recall("remember", "Staging runs in Frankfurt", "--fact")
    box.recall("remember", "Use npm", "--subject", "pm", "--relation", "choice")
    box.recall(
        "remember", "Use pnpm", "--subject", "pm", "--relation", "choice", "--deny-command", "npm i"
    )
    box.recall("remember", "--global", "Keep answers short")
    records = box.recall("export", "--format", "ssss", "--json", "../out").records
    assert len(records) == 4
    required = """type title description timestamp slug category status schema_version confidence
        importance modality subject predicate object sentiment_polarity""".split()
    for record in records:
        fields = yaml.safe_load(box.read(record["path"]).split("---\n")[1])
        assert all(fields[key] for key in required)
    other = box.new_repo("other")
    box.recall("import", "../out", cwd=other)
    keys = ("id", "statement", "why", "status", "modality", "paths", "supersedes", "deny_commands")
    back = box.recall("list", "--json", "--history", cwd=other).records
    assert [[c[k] for k in keys] for c in back] == [
        [c[k] for k in keys] for c in claims("--history").values()
    ]
    assert str(box.root) not in str(snapshot(other / ".recall/facts"))


def test_an_export_overwrites_no_file_of_anothers(box):
    box.claim("../../evil", "Use tabs", folder=".recall/facts/a/b", modality="should")
    box.recall("remember", "Use pnpm")
    box.write("memory-vault/preferences/pref-use-pnpm.md", "mine\n")
    before = snapshot(box.repo)
    box.recall("export", code=65)
    assert snapshot(box.repo) == before
    paths = [record["path"] for record in box.recall("export", "out", "--json").records]
    assert [path.rpartition("/")[0] for path in paths] == ["out/preferences"] * 2


def test_a_node_keeps_its_list_and_polarity_and_a_bad_one_stops_no_other(box, claims):
    node(
        box, "invariants", "a", "Deploys", "First:\n\n- run tests\n- tag\n\nMore.", status="Active"
    )
    node(box, "invariants", "b", "Push to main", "", sentiment_polarity="directive_must_not")
    node(box, "anti-patterns", "c", "Floats for money", "")
    node(box, "preferences", "d", "Use tabs", "", modality="MUST")
    node(box, "preferences", "e", "Use spaces", "", status="pinned")
    node(box, "preferences", "f", "'**Why:** it is so'", "")
    said = box.recall("import").err
    assert "e.md:2: left: `status`" in said
    assert "f.md:1: left: " in said
    assert {text: claim["modality"] for text, claim in claims().items()} == {
        "Deploys. First:\n\n- run tests\n- tag": "must",
        "Push to main": "must_not",
        "Floats for money": "should_not",
        "Use tabs": "must",
    }


def test_exporting_an_undated_claim_again_changes_nothing(box):
    os.utime(box.claim("fact-a", "It is flat"), (0, 0))
    box.recall("export", "--format=ssss")
    assert "timestamp: 1970-01-01" in box.read("memory-vault/facts/fact-a.md")


def test_the_statement_is_the_rule_whatever_sections_the_body_has(box, claims):
    node(box, "invariants", "a", "Pin versions", "## Why\n\nBuilds broke.")
    body = "## What happened\n\nA table was lost.\n\n## Rule\n\nAlways back up first."
    node(box, "anti-patterns", "b", "The outage", body, modality="must_not")
    box.recall("import")
    assert {text: (c["modality"], c["why"]) for text, c in claims().items()} == {
        "Pin versions": ("must", "Builds broke."),
        "Always back up first.": ("must", None),
    }
    assert "A table was lost." in box.read(claims()["Always back up first."]["path"])


def test_a_later_export_leaves_only_the_successor(box, claims):
    other = box.new_repo("other")
    for manager in ("npm", "pnpm"):
        box.recall(
            "remember", f"Use {manager}", "--subject", "pm", "--relation", "choice", cwd=other
        )
        box.recall("export", "../out", cwd=other)
        box.recall("import", "../out")
        assert list(claims()) == [f"Use {manager}"]


def test_lines_and_headings_come_back_from_an_export(box, claims):
    box.write("AGENTS.md", "## Go\n\n- Always run:\n\n  ```\n  go  vet\n  ```\n")
    box.recall("import")
    box.recall("export", "../out")
    other = box.new_repo("other")
    box.recall("import", "../out", cwd=other)
    assert box.read("AGENTS.md") in box.read(other / "AGENTS.md")


def test_an_exported_claim_with_a_title_of_its_own_comes_back_as_itself(box, claims):
    box.recall("remember", "Never deploy on Friday", "--title", "Weekend outage")
    box.recall("export", "--format", "ssss", "out")
    box.recall("import", "out")
    assert list(claims()) == ["Never deploy on Friday"]


def test_every_part_of_a_guard_survives_an_export(box, claims):
    flags = ["--deny-command", "npm", "--allow-command", "npm view", "--level", "warn"]
    flags += ["--require-command", "pnpm test", "--before", "push"]
    box.recall("remember", "Use pnpm", *flags, "--path", "src/**", "--require-path", "docs/**")
    before = claims()["Use pnpm"]
    box.recall("export", "--format", "ssss", "out")
    (box.repo / ".recall/facts" / f"{before['id']}.md").unlink()
    box.recall("import", "out")
    after = claims()["Use pnpm"]
    assert [after[name] for name in GUARD_FIELDS] == [before[name] for name in GUARD_FIELDS]
