"""`install` and `uninstall` on agents' files."""

import json
import os
import shutil
import sys
import tomllib

import pytest

import recall_api
from recall_adapters import agents
from recall_adapters.settings import launcher, peek, registration
from support import RECALL, snapshot

THEIR_HOOK = {"hooks": [{"type": "command", "command": "echo théirs"}]}
CLAUDE = {
    "model": "opus",
    "permissions": {"allow": ["Bash(ls)"]},
    "hooks": {"SessionStart": [THEIR_HOOK], "Notification": []},
}
CODEX = '# mine\nmodel = "o"  # the best\n\n[mcp_servers.docs]\ncommand = "docs"\n'
GEMINI = '{\r\n\t// mine\r\n\t"theme": "https://x/*y*/" // why\r\n}'
SETTINGS = ".claude/settings.json"


def put(box, name, content):
    return box.write(box.home / name, content)


def agents_files(box):
    """Every file, link and folder in HOME that is not recall's own."""
    paths = [p for p in box.home.rglob("*") if not {".local", ".recall", "recall"} & {*p.parts}]
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.fixture
def user(box):
    put(box, SETTINGS, json.dumps(CLAUDE, indent=4))
    put(box, ".claude.json", '{"token":"private","mcpServers":{}}')
    put(box, ".claude/CLAUDE.md", "# Mine\n\nMy own words.")
    put(box, ".codex/config.toml", CODEX)
    put(box, ".gemini/settings.json", GEMINI)
    box.recall("remember", "--global", "Keep answers short")
    return box


def test_install_twice_then_uninstall_gives_the_original_bytes(user):
    before = agents_files(user)
    assert {step["action"] for step in user.recall("install", "--dry-run", "--json").records} == {
        "create",
        "update",
        "todo",
    }
    assert agents_files(user) == before
    assert not (user.home / ".local").exists()

    user.recall("install")
    once = agents_files(user)
    again = user.recall("install", "--json").records
    assert {step["action"] for step in again} == {"unchanged", "todo"}
    assert agents_files(user) == once
    settings = json.loads(user.read(user.home / SETTINGS))
    assert settings | {"hooks": None} == CLAUDE | {"hooks": None}
    theirs, ours = settings["hooks"]["SessionStart"]
    assert (theirs, ours["hooks"][0]["command"].split()[0]) == (THEIR_HOOK, RECALL)
    assert user.read(user.home / ".codex/config.toml").startswith(CODEX)
    assert '"https://x/*y*/", // why\r\n\t"hooks"' in user.read(user.home / ".gemini/settings.json")
    for name in (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"):
        assert user.read(user.home / name).count("Keep answers short") == 1
    for folder in (".claude/skills", ".agents/skills"):
        link = user.home / folder / "recall-search"
        assert link.is_symlink()
        assert "name: recall-search" in user.read(link / "SKILL.md")
    backups = list((user.home / ".local/share/recall/backups").iterdir())
    assert {data for data in before.values() if data} - {b.read_bytes() for b in backups} == {
        before[user.home / ".gitconfig"]
    }
    assert {backup.stat().st_mode & 0o777 for backup in backups} == {0o600}

    user.recall("uninstall", "--dry-run")
    assert agents_files(user) == once
    user.recall("uninstall")
    assert agents_files(user) == before
    assert "Keep answers short" in user.recall("list").out
    user.recall("remember", "--global", "Write in English")
    assert agents_files(user) == before


def test_changes_since_the_install_survive_another_install_and_the_uninstall(user):
    user.recall("install")
    settings, config = user.home / SETTINGS, user.home / ".codex/config.toml"
    settings.write_text(settings.read_text().replace("opus", "haiku"))
    user.recall("install")
    later = '\n# trusted\n[projects."/x"]\ntrust_level = "trusted"\n'
    config.write_text(config.read_text() + later)
    hooks = user.home / ".codex/hooks.json"
    changed = json.loads(hooks.read_text())
    changed["hooks"]["PreToolUse"][0]["hooks"] += THEIR_HOOK["hooks"]
    hooks.write_text(json.dumps(changed))
    user.recall("uninstall")
    assert settings.read_text() == json.dumps(CLAUDE | {"model": "haiku"}, indent=4)
    assert config.read_text() == CODEX + later
    assert json.loads(hooks.read_text()) == {"hooks": {"PreToolUse": [THEIR_HOOK]}}


def test_uninstall_needs_no_manifest(user):
    user.recall("install")
    shutil.rmtree(user.home / ".local")
    user.recall("uninstall")
    assert [path for path, data in agents_files(user).items() if data and b"recall" in data] == []
    assert user.read(user.home / ".gemini/settings.json") == GEMINI
    assert not list(user.home.rglob("recall-search"))


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (SETTINGS, '{\n  "model": "opus",\n}\n', ":2: not valid JSON at column 18 (a trailing"),
        (SETTINGS, "{\n// why\n}", ":2: not valid JSON at column 1 (a comment"),
        (SETTINGS, "[]", ":1: not a JSON object"),
        (SETTINGS, '{\n"hooks": []}', ":2: `hooks` must be an object"),
        (SETTINGS, b'{"a": "\xff"}', ":1: not UTF-8"),
        (".codex/config.toml", "a = 1\nb = \n", ":2: not valid TOML"),
        (".codex/AGENTS.md", "<!-- recall:begin v1 -->\n", ":1: a start marker with no end"),
    ],
)
def test_a_file_that_does_not_parse_is_named_and_stops_only_its_own_agent(user, name, text, said):
    folder = put(user, name, text).parent
    before = snapshot(folder)
    assert name + said in user.recall("install", code=65).err
    assert snapshot(folder) == before
    assert "hook --agent gemini" in user.read(user.home / ".gemini/settings.json")
    assert (user.repo / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        (".codex/config.toml", "[mcp_servers.recall\n", 65),
        (".codex/hooks.json", None, 6),
        (".codex/AGENTS.md", "<!-- recall:begin v1 -->\n", 65),
        ("../repo/.git/hooks/pre-commit", "#!/bin/sh\n# recall:begin\n", 65),
    ],
)
def test_a_file_that_broke_after_the_install_stops_no_other_agent(user, name, text, code):
    user.recall("install")
    (user.home / name).unlink()
    if text is None:
        (user.home / name).mkdir()
    else:
        put(user, name, text)
    assert os.path.basename(name) in user.recall("uninstall", code=code).err
    assert user.read(user.home / ".gemini/settings.json") == GEMINI
    user.recall("install", "gemini")
    assert "Keep answers short" in user.read(user.home / ".gemini/GEMINI.md")


@pytest.mark.parametrize(
    "text",
    [
        '[mcp_servers.docs]\nenv = {\n  A = "\\e\\xe9", # why\n}\nat = 07:30\n',
        'mcp_servers = {\n  # mine\n  docs = { command = "docs", },\n}\n',
    ],
)
def test_codexs_config_may_be_toml_1_1(box, text):
    config = put(box, ".codex/config.toml", text)
    box.recall("install", "codex")
    assert box.recall("doctor", "codex", "--json").records[0]["mcp"] == "active"
    box.recall("uninstall")
    assert config.read_text() == text


@pytest.mark.parametrize(
    ("text", "said"),
    [("{", ":1: not a readable manifest"), ('{"version": 2}', ":1: a newer recall")],
)
def test_a_manifest_that_does_not_parse_is_named_and_nothing_changes(user, text, said):
    name = ".local/share/recall/manifest.json"
    written = put(user, name, text).read_bytes()
    before = agents_files(user)
    assert name + said in user.recall("install", code=65).err
    assert agents_files(user) == before
    assert (user.home / name).read_bytes() == written
    assert not (user.repo / ".git/hooks").exists()


def test_a_link_and_its_mode_survive_and_a_read_only_file_is_left_alone(box):
    real = put(box, "dotfiles/claude.json", json.dumps(CLAUDE))
    link = box.home / SETTINGS
    link.parent.mkdir()
    link.symlink_to(real)
    real.chmod(0o440)
    said = box.recall("install", "claude").out
    assert "left ~/.claude/settings.json alone: it is read-only" in said
    assert f"{RECALL} hook --agent claude" in said
    assert real.read_text() == json.dumps(CLAUDE)

    real.chmod(0o640)
    for verb in ("install", "uninstall"):
        box.recall(verb, "claude")
        assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
        assert ("hook --agent" in real.read_text()) == (verb == "install")


def test_an_odd_install_path_replaces_the_old_one_and_runs(user):
    user.recall("install")
    user.recall("remember", "--private", "Never push on Fridays")
    odd = user.root / "mój dysk" / "it's \\n $HOME" / "recall"
    odd.parent.mkdir(parents=True)
    shutil.copy(RECALL, odd)
    user.run(odd, "install")
    _, ours = json.loads(user.read(user.home / SETTINGS))["hooks"]["SessionStart"]
    command, event = ours["hooks"][0]["command"], '{"hook_event_name": "SessionStart"}'
    assert "Fridays" in user.run("sh", "-c", command, stdin=event).out
    servers = tomllib.loads(user.read(user.home / ".codex/config.toml"))["mcp_servers"]
    assert servers["recall"]["command"] == str(odd)
    assert json.loads(user.read(user.home / ".claude.json"))["mcpServers"]["recall"] == {
        "command": str(odd),
        "args": ["mcp"],
        "type": "stdio",
    }
    odd.unlink()
    assert user.run("sh", "-c", command, stdin=event).out == ""
    user.recall("uninstall")
    assert user.read(user.home / ".codex/config.toml") == CODEX


def test_a_windows_path_keeps_its_backslashes(monkeypatch):
    program = "C:\\Users\\new ó\\recall.exe"
    monkeypatch.setattr(launcher, "command", lambda: [program])
    for agent in filter(lambda agent: agent.server, agents.every()):
        text = registration.snippet(agent, ["mcp"])
        assert registration.registered(agent, "mcp", text, "").programs == [program]


def test_what_belongs_to_others_is_neither_replaced_nor_removed(user):
    foreign = put(user, ".claude.json", '{"mcpServers": {"recall": {"command": "other"}}}')
    skill = put(user, ".claude/skills/recall-search/SKILL.md", "mine")
    before = [path.read_bytes() for path in (foreign, skill)]
    steps = user.recall("install", "--json").records
    assert [step["path"] for step in steps if step["action"] == "manual"] == [
        "~/.claude.json",
        "~/.claude/skills/recall-search",
    ]
    assert [path.read_bytes() for path in (foreign, skill)] == before
    user.recall("uninstall")
    assert [path.read_bytes() for path in (foreign, skill)] == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { docs = { command = "d" } }\n',
        'mcp_servers = {\n  docs = { command = "d" }, # mine\n}\n',
        '[mcp_servers.docs]\nenv = {\n  A = "b", # mine\n}\n',
        'mcp_servers.docs.command = "d"\nmodel = "o"\n',
    ],
)
def test_codex_is_connected_however_its_tables_are_written(user, text, newline):
    before = f"project_doc_max_bytes = 77\n{text}".replace("\n", newline).encode()
    path = put(user, ".codex/config.toml", before)
    user.recall("install", "codex")
    assert list(peek.setting([str(path)], "mcp_servers")) == ["docs", "recall"]
    assert peek.setting([str(path)], "project_doc_max_bytes") == 77
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(newline.encode())
    user.recall("uninstall", "codex")
    assert path.read_bytes() == before


def test_the_api_compiles_the_user_level_files_too(user):
    user.recall("install", "codex")
    user.claim("pref-tabs", "Use tabs.", folder=user.global_facts, modality="must")
    assert recall_api.compile().changed == ("~/.codex/AGENTS.md",)
    assert "Use tabs." in user.read(user.home / ".codex/AGENTS.md")


def test_the_folder_that_holds_the_index_is_no_sign_of_an_agent(box):
    box.write("README.md", "Words.\n")
    box.recall("index")
    assert (box.home / ".claude").is_dir()
    assert "found no agent" in box.recall("install").err


def test_a_dry_run_names_the_projects_files_that_a_real_one_changes(box):
    box.write(".recall/config.toml", 'targets = ["claude"]\n')
    box.recall("remember", "Never use npm")
    box.commit()

    def in_repo(*flags):
        steps = box.recall("install", "gemini", "codex", "--json", *flags).records
        return [(s["action"], s["path"]) for s in steps if not s["path"].startswith("~")]

    foreseen = in_repo("--dry-run")
    assert "would create GEMINI.md" in box.recall("install", "gemini", "--dry-run").out
    assert not box.git("status", "--porcelain").out
    assert {("create", "GEMINI.md"), ("create", "AGENTS.md")} <= set(foreseen)
    assert in_repo() == foreseen


def test_only_naming_an_agent_changes_the_projects_targets(box):
    (box.home / ".cursor").mkdir()
    box.recall("remember", "Never use npm")
    assert "run `recall install cursor`" in box.recall("install").out
    box.recall("install", "cursor", "--dry-run")
    assert not (box.repo / ".recall/config.toml").exists()
    others = [name for name in agents.names() if name not in ("claude", "codex", "gemini")]
    box.recall("install", *others)
    box.recall("remember", "--global", "Keep answers short")
    box.recall("check")
    records = box.recall("doctor", *others, "--json").records
    missing = {(r["agent"], r["layer"]) for r in records if r.get("state") == "missing"}
    assert missing == {("aider", "global")}


def test_shared_skills_stay_until_their_last_agent_goes(box):
    before = agents_files(box)
    box.recall("install", "codex", "gemini", cwd=box.home)
    box.recall("uninstall", "codex")
    assert (box.home / ".agents/skills/recall-remember/SKILL.md").is_file()
    assert not (box.home / ".codex").exists()
    box.recall("uninstall", "gemini")
    assert agents_files(box) == before


def test_each_config_folder_is_connected_and_all_are_given_back(user):
    work = user.home / "work-account"
    work.mkdir()
    before = agents_files(user)
    user.recall("install", "claude", env={"CLAUDE_CONFIG_DIR": str(work)})
    assert {".claude.json", "CLAUDE.md", "settings.json", "skills"} <= {*os.listdir(work)}
    user.recall("install", "claude")
    added = user.recall("remember", "--global", "--json", "Write in English").records[0]
    assert len(added["targets"]) == 2
    user.recall("uninstall")
    assert agents_files(user) == before


KILLED = """
import os, sys
left = int(sys.argv.pop(1))
def die(event, args):
    global left
    if event in ("os.rename", "os.link", "os.symlink", "os.rmdir") and (left := left - 1) < 0:
        os._exit(9)
sys.addaudithook(die)
sys.argv.pop(0)
from recall_cli.main import main
sys.exit(main())
"""


@pytest.mark.parametrize("writes", [2, 7, 10, 19])
def test_a_killed_run_is_finished_by_the_next(user, writes):
    def killed(verb, after):
        names = ("claude", "codex", "gemini")
        user.run(sys.executable, "-c", KILLED, str(after), RECALL, verb, *names, code=9)

    before = agents_files(user)
    killed("install", writes)
    user.recall("install")
    assert {step["action"] for step in user.recall("install", "--json").records} == {
        "unchanged",
        "todo",
    }
    killed("uninstall", writes // 2)
    user.recall("uninstall")
    assert agents_files(user) == before


@pytest.mark.parametrize(
    ("name", "file"), [("codex", ".codex/hooks.json"), ("gemini", ".gemini/settings.json")]
)
def test_a_bom_that_the_agent_cannot_read_stays_and_is_named(box, name, file):
    path = put(box, file, "\ufeff{}")
    assert "BOM" in box.recall("install", name).out
    assert "BOM" in box.recall("doctor", name).out
    box.recall("uninstall")
    assert path.read_text() == "\ufeff{}"


def test_a_value_that_only_python_takes_for_json_is_refused(box):
    put(box, SETTINGS, '{"a": "NaN",\n "b": NaN}')
    assert "settings.json:2: not valid JSON at column 7" in box.recall("install", code=65).err


@pytest.mark.parametrize("name", [".agents", ".agents/skills"])
def test_a_file_in_the_way_of_the_skills_does_not_stop_install_half_way(box, name):
    put(box, name, "mine")
    steps = box.recall("install", "codex", "--json").records
    assert {step["action"] for step in steps if step["parts"] == ["skill"]} == {"manual"}


def test_utf_16_files_are_cleared_without_the_manifest(box):
    box.recall("remember", "--global", "Keep answers short")
    put(box, SETTINGS, '{"a": 1}'.encode("utf-16"))
    put(box, ".claude/CLAUDE.md", "Mine.\n".encode("utf-16"))
    before = {path: data for path, data in agents_files(box).items() if data}
    box.recall("install", "claude")
    shutil.rmtree(box.home / ".local")
    box.recall("uninstall")
    assert {path: path.read_bytes() for path in before} == before


def test_doctor_sees_a_server_that_was_switched_off(box):
    box.recall("install", "codex")
    with (box.home / ".codex/config.toml").open("a") as config:
        config.write("enabled = false\n")
    assert box.recall("doctor", "codex", "--json").records[0]["mcp"] == "inactive"


def test_an_agent_that_only_falls_back_on_claudes_file_does_not_uninstall_its_block(user):
    user.recall("install", "claude")
    assert "opencode" not in user.recall("uninstall", "--dry-run").out
    shutil.rmtree(user.home / ".local")
    user.recall("uninstall", "opencode")
    assert "Keep answers short" in (user.home / ".claude/CLAUDE.md").read_text()


def test_a_dry_run_writes_not_even_a_cache(box):
    box.claim("pref-a", "Be brief.", folder=box.global_facts, modality="must")
    before = snapshot(box.root)
    assert "global rules" in box.recall("install", "codex", "cursor", "--dry-run").out
    assert snapshot(box.root) == before
