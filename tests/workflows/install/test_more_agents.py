"""Connecting the agents beyond the first three, and taking it back."""

import json
import sys

import pytest

from recall import manifest
from recall_adapters import agents
from recall_workflows.install import doctor_setup
from support import snapshot

OWN_FILES = {
    "opencode": {
        ".config/opencode/opencode.json": '{\n  // Mine.\n  "mcp": {"a": {"type": "local"},},\n}\n',
        ".config/opencode/AGENTS.md": "Mine.\r\n",
    },
    "copilot": {".copilot/mcp-config.json": '{"mcpServers":{}}'},
    "qwen": {".qwen/settings.json": '/* Mine. */ {"hooks": {"Stop": []}}'},
    "pi": {".pi/agent/extensions/mine.js": ""},
    "droid": {".factory/settings.json": '{\r\n\t"model": "x"\r\n}'},
    "cline": {"Documents/Cline/Rules/mine.md": "Mine.\n"},
    "cursor": {".cursor/hooks.json": '{"version": 1, "hooks": {"stop": [{"command": "mine"}]}}'},
    "antigravity": {".gemini/config/hooks.json": '{"mine": {"Stop": [{"command": "mine"}]}}'},
    "zed": {".config/zed/settings.json": '// Mine.\n{\n  "theme": "One Dark",\n}\n'},
}


def agents_files(box):
    own = ("recall/", ".recall", "Recall/")
    found = snapshot(box.home).items()
    return {
        name: data
        for name, data in found
        if not (name.startswith(own) or "/recall/" in name or ".cache" in name)
    }


def state(box, name):
    found = box.recall("doctor", name, "--json", code=None, cwd=box.root).records
    return next(record for record in found if record["kind"] == "agent")


@pytest.mark.parametrize("has_files", [True, False])
@pytest.mark.parametrize("name", OWN_FILES)
def test_uninstall_gives_back_the_original_bytes(box, name, has_files):
    box.recall("remember", "Keep answers terse", "--global")
    for file, text in OWN_FILES[name].items() if has_files else ():
        box.write(box.home / file, text.encode())
    before = agents_files(box)
    box.recall("install", name, cwd=box.root)
    said = state(box, name)
    assert [said[part] for part in ("hooks", "mcp", "skills")] == [
        "unsupported" if name == "zed" else "active",
        "active",
        "active",
    ]
    again = box.recall("install", name, "--json", cwd=box.root).records
    assert {step["action"] for step in again} == {"unchanged"}
    box.recall("uninstall", name)
    assert agents_files(box) == before


@pytest.mark.parametrize("name", ["pi", "copilot"])
def test_a_file_that_is_all_ours_goes_even_with_the_manifest_lost(box, name):
    box.recall("install", name, cwd=box.root)
    box.run("rm", manifest.path())
    box.recall("uninstall", name)
    assert not [file for file in agents_files(box) if "/recall.js" in file]


def test_hooks_are_written_in_the_layout_that_each_maker_documents(box):
    box.recall("install", "cursor", "antigravity", cwd=box.root)
    cursor = json.loads(box.read(box.home / ".cursor/hooks.json"))
    assert cursor["version"] == 1
    assert cursor["hooks"]["preToolUse"][0].keys() >= {"matcher", "command"}
    events = json.loads(box.read(box.home / ".gemini/config/hooks.json"))["recall"]
    assert "hook --agent antigravity" in events["PreInvocation"][0]["command"]
    assert events["PreToolUse"][0].keys() == {"matcher", "hooks"}


def test_anothers_plugin_with_our_name_is_neither_replaced_nor_removed(box):
    plugin = box.write(box.home / ".config/opencode/plugins/recall.js", "// Another recall.\n")
    assert "another plugin has this name" in box.recall("install", "opencode").out
    box.recall("uninstall", "opencode")
    assert plugin.read_text() == "// Another recall.\n"


def test_a_plugin_that_calls_a_moved_recall_is_named_and_repointed(box):
    box.recall("install", "pi")
    plugin = box.home / ".pi/agent/extensions/recall.js"
    current = plugin.read_text()
    plugin.write_text(current.replace('"command": ["', '"command": ["/gone'))
    assert state(box, "pi")["hooks"] == "broken"
    box.recall("upgrade")
    assert plugin.read_text() == current


@pytest.mark.parametrize("verb", [("upgrade",), ("install", "cline")])
def test_clines_global_rules_leave_the_name_that_hid_the_projects(box, verb):
    box.recall("remember", "Keep answers terse", "--global")
    box.recall("install", "cline", cwd=box.root)
    new = box.home / "Documents/Cline/Rules/recall.global.md"
    old = new.rename(new.with_name("recall.md"))
    box.write(manifest.path(), box.read(manifest.path()).replace(new.name, old.name))
    box.recall(*verb, cwd=box.root)
    box.recall("remember", "Never guess", "--global")
    assert [path.name for path in new.parent.iterdir()] == [new.name]
    assert "Keep answers terse" in new.read_text()


@pytest.mark.parametrize(
    ("variable", "value", "source"),
    [
        ("COPILOT_CLI", "1", "copilot"),
        ("COPILOT_AGENT", "1", "copilot"),
        ("QWEN_CODE", "1", "qwen"),
        ("PI_CODING_AGENT", "true", "pi"),
        ("AI_AGENT", "droid", "droid"),
        ("AI_AGENT", "one_we_do_not_know", "agent"),
    ],
)
def test_a_claim_from_an_agents_shell_overrules_no_person(box, variable, value, source):
    box.claim("fact-host", "Staging is heron", source="human")
    args = ("remember", "--fact", "Staging is osprey", "--supersedes", "fact-host")
    box.recall(*args, env={variable: value})
    assert [claim["source"] for claim in box.recall("review", "--json").records] == [source]


@pytest.mark.parametrize(
    ("name", "folder"), [("cline", ".cline"), ("antigravity", ".gemini/config")]
)
def test_an_agent_is_found_by_the_folder_that_its_hooks_go_in(box, name, folder):
    assert not state(box, name)["present"]
    (box.home / folder).mkdir(parents=True)
    assert state(box, name)["present"]


def test_install_asks_for_a_target_only_where_there_are_rules_and_names_what_it_compiled(box):
    (box.home / ".factory").mkdir()
    assert "recall install droid" not in box.recall("install").out
    box.recall("remember", "Never use npm")
    assert "recall install droid" in box.recall("install").out
    assert "droid: removed CLAUDE.md" in box.recall("install", "droid").out


def test_doctor_does_not_offer_install_for_hooks_that_only_lack_trust(box):
    box.write("CLAUDE.md", "Water the fern.\n")
    box.recall("install", "codex")
    said = box.recall("doctor", "codex").out
    assert "deliver it to Codex once they run" in said
    assert "`recall install` delivers" not in said


def test_doctor_names_the_extra_that_the_server_needs(box, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    findings = doctor_setup.examine(agents.get("pi"), [str(box.repo)]).findings
    assert "add recall's `mcp` extra" in next(
        f.message for f in findings if f.code == "mcp-missing"
    )
