"""Hand-written instructions reach an agent where they apply, once, with no file changed."""

import json
import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.instructions import passages, rule_files
from support import RECALL, snapshot

AGENTS = ("claude", "codex", "gemini")


def rule(front, text):
    return f"---\n{front}\n---\n\n{text}\n"


@pytest.fixture
def tree(box):
    box.write("CLAUDE.md", "# Claude\n\n- Water the fern.\n")
    box.write("AGENTS.md", "# Agents\n\n- Water the fern.\n- Feed the canary.\n")
    box.write("web/AGENTS.md", "# Web\n\nNever do any of these:\n\n- Paint the shed.\n")
    box.write("web/ui/GEMINI.md", "Oil the gate.\n")
    box.write("api/AGENTS.md", "Sweep the yard.\n")
    box.write("web/ui/a.ts", "")
    box.commit()


@pytest.mark.parametrize(
    ("agent", "gets"), [("claude", [0, 1]), ("codex", [0, 0]), ("gemini", [1, 1])]
)
def test_the_start_brings_only_the_top_level_words_that_the_client_lacks(
    box, tree, client, agent, gets
):
    before = snapshot(box.repo)
    text = client.of(agent).start()
    assert [text.count(words) for words in ("Water the fern.", "Feed the canary.")] == gets
    assert "shed" not in text
    assert snapshot(box.repo) == before


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize(
    "line", ["cat web/ui/a.ts", "cd web && ls", "rg x ./web/", "wc web/*/*.ts", "echo > web/new"]
)
def test_a_folders_text_comes_once_when_a_command_names_it(tree, client, agent, line):
    client = client.of(agent)
    client.start()
    assert client.runs("git status && echo webs") == ""
    text = client.runs(line)
    assert (
        "[web/AGENTS.md:5, for web/]\n# Web\n\nNever do any of these:\n\n- Paint the shed." in text
    )
    assert "yard" not in text
    assert "shed" not in client.runs("cat web/ui/a.ts")


def test_compaction_and_a_subagent_start_afresh_and_a_resume_does_not(tree, client):
    client.start()
    assert "gate" in client.reads("web/ui/a.ts")
    assert client.start("resume") == client.reads("web/ui/a.ts") == ""
    helper = {"agent_id": "a1", "agent_type": "general-purpose"}
    text = client.context("SubagentStart", **helper)
    assert ("canary" in text, "fern" in text) == (True, False)
    assert "gate" in client.reads("web/ui/a.ts", **helper)
    assert client.context("SubagentStart", agent_id="a2", agent_type="Explore").count("fern") == 1
    assert "canary" in client.start("compact")
    assert "gate" in client.reads("web/ui/a.ts")


def test_what_the_client_loads_on_reading_or_has_read_itself_is_not_sent(box, tree, client):
    box.write("api/CLAUDE.md", "@AGENTS.md\n")
    box.write(".claude/rules/py.md", rule("paths: ['**/*.py']", "Rake the leaves."))
    box.write(".cursor/rules/py.mdc", rule("globs: *.py", "Rake the leaves.\n\nTrim the hedge."))
    client.start()
    text = client.reads("api/a.py")
    assert ("hedge" in text, "leaves" in text, "yard" in text) == (True, False, False)
    assert client.runs("cat web/AGENTS.md") == ""
    assert "shed" not in client.reads("web/ui/a.ts")
    text = client.of("codex").runs("touch api/a.py")
    assert [text.count(word) for word in ("leaves", "yard")] == [1, 1]


def test_an_agent_that_starts_in_a_folder_gets_its_text_at_once(box, tree, client):
    text = client.start(cwd=box.repo / "web")
    assert ("shed" in text, "canary" in text, "gate" in text) == (True, True, False)


def test_an_import_reaches_a_client_that_does_not_follow_it(box, client):
    box.write("CLAUDE.md", "@docs/style.md\n@.env\n@../outside.md\n")
    box.write("docs/style.md", "Prune the roses. @../CLAUDE.md\n")
    box.write(".env", "Hidden words.\n")
    box.write(box.root / "outside.md", "Outside words.\n")
    text = client.of("codex").start()
    assert (text.count("roses"), "words" in text, "@docs" in text) == (1, False, False)
    assert client.start() == ""


def test_codex_gets_the_tail_that_it_cuts(box, client):
    filler = "".join(f"- Rule number {n} is about nothing at all.\n" for n in range(800))
    box.write("AGENTS.md", f"{filler}- Feed the canary.\n")
    text = client.of("codex").start()
    numbers = [int(n) for n in re.findall(r"number (\d+)", text)]
    assert numbers == list(range(filler[:32_768].count("\n"), 800))
    assert "canary" in text


@pytest.mark.parametrize(
    ("name", "front", "mode", "globs"),
    [
        (".cursor/rules/a.mdc", "globs: {api,jobs}/**/*.go", "globs", ["{api,jobs}/**/*.go"]),
        (".cursor/rules/a.mdc", "globs: *.ts, *.tsx", "globs", ["*.ts", "*.tsx"]),
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: true", "always", []),
        (".cursor/rules/a.mdc", "description: >\n  Releases\nglobs:", "described", []),
        (".cursor/rules/a.mdc", "description:\nglobs: []\nalwaysApply: false", "manual", []),
        (".cursor/rules/a.mdc", 'globs: ["**/*", "!old/**"]', "globs", ["**/*", "!old/**"]),
        (".claude/rules/a.md", "alwaysApply: false\nglobs: *.ts", "always", []),
        (".claude/rules/a/b.md", 'paths:\r\n  - "a/**" # why\r\n  - b', "globs", ["a/**", "b"]),
        (
            ".github/instructions/a.instructions.md",
            'applyTo: ["*.go,*.rs"]',
            "globs",
            ["*.go", "*.rs"],
        ),
        (".github/instructions/a.instructions.md", "applyTo: '**'", "always", []),
        (".windsurf/rules/a.md", "trigger: manual\nglobs: *.ts\ndescription: x", "manual", []),
        (".windsurf/rules/a.md", "trigger: model_decision\ndescription: x", "described", []),
        (".clinerules/a.md", "paths: [\n  'a',\n  'b',\n]", "globs", ["a", "b"]),
        ("web/AGENTS.md", "globs: *.ts", "always", []),
    ],
)
def test_frontmatter_is_read_by_its_own_agents_rules(name, front, mode, globs):
    assert rule_files.scope_of(name, rule(front, "Text."))[:2] == (mode, tuple(globs))


def test_a_rule_comes_with_its_globs_or_with_its_subject(box, client):
    box.write(".cursor/rules/a.mdc", rule('globs: ["**/*", "!old/**"]', "Trim the hedge."))
    box.write("web/.cursor/rules/b.mdc", rule("globs: src/*.ts", "Mow the lawn."))
    box.write(".cursor/rules/c.mdc", rule("description: Kafka consumers", "Commit offsets last."))
    box.write(".cursor/rules/d.mdc", rule("alwaysApply: false", "Kafka is manual."))
    assert client.start() == client.reads("old/a.ts") == client.prompt("thanks, go on") == ""
    assert re.findall("hedge|lawn", client.reads("src/a.ts")) == ["hedge"]
    assert re.findall("hedge|lawn", client.reads("web/src/a.ts")) == ["lawn"]
    text = client.prompt("Add a Kafka consumer")
    assert ("offsets" in text, "manual" in text) == (True, False)
    assert client.prompt("Add a Kafka consumer") == ""


def test_what_is_not_the_teams_own_text_never_goes(box, client):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    box.write(".gitignore", "scratch/\nforced/\n")
    box.write(box.root / "outside.md", "Leaked.\n")
    folders = ["scratch", "tests/fixtures/app", "vendor/lib", "node_modules/x", "nested", "link"]
    for folder in folders[:-1]:
        box.write(f"{folder}/AGENTS.md", "Leaked.\n")
    box.git("init", "-q", cwd=box.repo / "nested")
    (box.repo / "link").mkdir()
    (box.repo / "link/AGENTS.md").symlink_to(box.root / "outside.md")
    box.write(
        "forced/AGENTS.md", f"- Log in with {token}\n- Feed the canary.\n\n<!-- Leaked. -->\n"
    )
    box.git("add", "-f", "forced/AGENTS.md")
    codex = client.of("codex")
    text = codex.runs(f"ls {' '.join(folders)} forced {box.root}")
    assert ("canary" in text, "Leaked" in text, token in text) == (True, False, False)


def test_a_file_that_becomes_ignored_or_changes_is_seen_anew(box, tree, client):
    box.write("new/AGENTS.md", "- Rake the leaves.\n")
    assert "leaves" in client.reads("new/a")
    box.write("new/AGENTS.md", "- Rake the leaves.\n- Trim the hedge.\n")
    assert re.findall("leaves|hedge", client.reads("new/a")) == ["hedge"]
    box.write(".gitignore", "new/\n")
    assert "leaves" not in client.reads("new/a", session="two")


@pytest.mark.parametrize("config", [".recall/config.toml", "../home/.recall/config.toml"])
def test_either_config_can_keep_text_back(box, tree, client, config):
    box.write(config, '[deliver]\nexclude = ["GEMINI.md"]\n')
    assert re.findall("shed|gate", client.reads("web/ui/a.ts")) == ["shed"]
    assert "`[deliver]` keeps back web/ui/GEMINI.md" in box.recall("doctor").out
    box.write(config, "[deliver]\ninstructions = false\n")
    assert client.start() == client.reads("web/ui/a.ts") == ""


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_over_the_cap_the_relevant_part_goes_first_with_the_path_of_the_rest(box, client, agent):
    box.write("CLAUDE.md", "Mine.\n")
    lines = [f'- Règle "{n}" is about gadget{n} and nothing else at all.\n' for n in range(400)]
    box.write("web/AGENTS.md", "".join(["# Web\n\n", *lines, "- Retry zeppelin uploads.\n"]))
    client = client.of(agent)
    text = client.runs("echo 'zeppelin uploads' > web/a.ts")
    assert 9000 < len(client.last.out.encode() if agent == "codex" else client.last.out) < 10_000
    assert ("zeppelin" in text, "gadget0 " in text, "gadget390" in text) == (True, True, False)
    assert text.endswith("Read the rest in web/AGENTS.md.")
    assert all(f"{line}\n" in lines for line in text.split("\n") if "gadget" in line)
    assert re.findall(r"gadget\d+", client.prompt("What of gadget390?")) == ["gadget390"]
    assert re.findall(r"gadget\d+", client.runs("echo gadget380 > web/b.ts")) == ["gadget380"]


def test_a_claim_with_paths_waits_for_them(box, tree, client):
    box.recall("remember", "--private", "Clip the yew", "--path", "web/**", "--path", "!web/old/**")
    box.recall("remember", "Edge the path", "--path", "web/**")
    assert "yew" not in client.start() + client.reads("web/old/a.ts")
    text = client.reads("web/ui/a.ts")
    assert (text.count("Clip the yew [should, pref-clip-yew]"), "Edge" in text) == (1, False)
    assert client.prompt("When do I clip the yew?") == ""


def test_tools_that_run_at_once_bring_a_text_once(box, tree):
    given = {"tool_name": "Read", "tool_input": {"file_path": "web/ui/a.ts"}}
    event = json.dumps({"hook_event_name": "PreToolUse", "session_id": "s", **given})
    hooks = [box.start(RECALL, "hook", "--agent", "claude") for _ in range(4)]
    for hook in hooks:
        hook.stdin.write(event.encode())
        hook.stdin.close()
    assert sum(hook.stdout.read().count(b"Paint the shed") for hook in hooks) == 1
    assert [hook.wait() for hook in hooks] == [0] * 4


def test_a_warm_delivery_imports_nothing_slow_and_works_read_only(box, tree, client):
    given = {"tool_name": "Read", "tool_input": {"file_path": "web/ui/a.ts"}}
    event = json.dumps({"hook_event_name": "PreToolUse", **given})
    hook = ("hook", "--agent", "claude")
    assert "shed" in box.run(*box.read_only(box.home, box.repo), RECALL, *hook, stdin=event).out
    box.recall(*hook, stdin=event)
    main = "from recall_cli.main import main; main()"
    done = box.run(sys.executable, "-X", "importtime", "-c", main, *hook, stdin=event)
    loaded = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert "shed" in done.out
    assert not loaded & {"markdown_it", "subprocess", "re", "typing", "recall.index.db"}


def test_context_shows_what_comes_with_a_path_and_from_where(box, tree):
    text = box.recall("context", "--path", "ui/a.ts", cwd=box.repo / "web").out
    assert "loads by itself: CLAUDE.md\nThe start-up hook has brought: " in text
    assert "[web/ui/GEMINI.md:1, for web/ui/]\nOil the gate." in text
    [found] = box.recall("context", "--agent", "gemini", "--path", "web/ui/a.ts", "--json").records
    assert found["files"] == [{"path": "web/AGENTS.md", "line": 5, "characters": 19}]
    assert found["loaded"] == ["web/ui/GEMINI.md"]
    assert "outside this repo" in box.recall("context", "--path", "../x", code=64).err


def test_doctor_opens_with_what_each_agent_never_sees(box, tree):
    lines = box.recall("doctor").out.splitlines()
    assert lines[1].startswith("Codex         loads 4")
    assert lines[1].endswith("in 3 files (api/AGENTS.md, web/AGENTS.md, web/ui/GEMINI.md)")
    assert lines[3].startswith("`recall install` delivers it when it applies")
    box.recall("install", "claude")
    assert "The hooks deliver that text to Claude Code when" in box.recall("doctor").out
    reach = box.recall("doctor", "claude", "--json").records[0]["hand_written"]
    assert reach["unseen"][0] == {"path": "AGENTS.md", "bytes": 20, "delivered": True}


@pytest.mark.parametrize("verb", [("install", "claude", "gemini"), ("upgrade",)])
def test_an_earlier_set_up_gains_the_new_events(box, verb):
    box.recall("install", "claude", "gemini")
    paths = [box.home / f".{name}/settings.json" for name in ("claude", "gemini")]
    current = [json.loads(path.read_text()) for path in paths]
    for path, settings in zip(paths, current, strict=True):
        old = {
            e: groups
            for e, groups in settings["hooks"].items()
            if e not in ("SubagentStart", "AfterTool", "PostToolUse", "Stop", "AfterAgent")
        }
        path.write_text(json.dumps(settings | {"hooks": old}).replace("|Read|Monitor", ""))
    said = box.recall("doctor").out
    assert "hooks missing: PreToolUse for Read, Monitor, SubagentStart, PostToolUse, Stop" in said
    assert "hooks missing: AfterTool" in said
    box.recall(*verb)
    assert [json.loads(path.read_text()) for path in paths] == current


def test_steps_code_and_a_lead_in_stay_with_their_items():
    text = "# A\n\nDo:\n\n1. One\n2. Two\n\n## B\n\n"
    text += "Run this.\n\n```sh\n# x\n\nmake\n```\n\nNever:\n- a\n- b\n"
    found = passages.split(text)
    whole = [
        "".join(found[at].text for at in (*p.parents, n)) for n, p in enumerate(found) if p.key
    ]
    assert [piece.strip() for piece in whole] == [
        "# A\n\nDo:\n\n1. One\n2. Two",
        "# A\n\n## B\n\nRun this.\n\n```sh\n# x\n\nmake\n```",
        "# A\n\n## B\n\nNever:\n- a",
        "# A\n\n## B\n\nNever:\n- b",
    ]


LINES = [
    "",
    "# H",
    "## H",
    "words",
    "lead:",
    "- item",
    "  - in",
    "1. step",
    "```",
    "    code",
    "> q",
    "|a|",
    "|-|",
    "[x]: y",
]


@given(st.lists(st.sampled_from(LINES), max_size=14))
def test_passages_hold_every_line_once_and_in_order(lines):
    kept = "".join(passage.text for passage in passages.split("\n".join(lines)))
    assert kept.split() == " ".join(lines).split()


def test_a_list_below_an_import_is_delivered(box, client):
    box.write("AGENTS.md", "Be kind.\n")
    box.write("CLAUDE.md", "@AGENTS.md\n\n- Mind the fern.\n")
    said = client.of("codex").start()
    assert ("- Mind the fern." in said, "@AGENTS" in said) == (True, False)
