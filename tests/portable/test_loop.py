"""The main loop without POSIX, without Linux, and in a checkout with CRLF."""

import json
import os
import sys
from pathlib import Path

import pytest

from support import GIT, snapshot

SCRIPT = str(Path(__file__).with_name("as_system.py"))
STRICT = ("-X", "warn_default_encoding", "-W", "error::EncodingWarning")


def test_every_module_imports_without_posix(box):
    imported = box.run(sys.executable, SCRIPT, "win32").out.split()
    assert {"recall.files", "recall_cli.commands.daemon", "recall_eval.golden_file"} <= {*imported}


@pytest.mark.parametrize("platform", ["win32", "darwin"])
@pytest.mark.slow
def test_the_loop_runs_with_what_that_system_has_and_no_default_encoding(box, platform):
    def recall(*args, **options):
        return box.run(sys.executable, *STRICT, SCRIPT, platform, *args, **options)

    def hook(name, **fields):
        event = json.dumps({"hook_event_name": name, "cwd": str(box.repo), **fields})
        result = recall("hook", "--agent", "claude", stdin=event)
        assert result.err == ""
        return result.out

    (box.root / "git.exe").symlink_to(GIT)
    box.env["PATH"] += os.pathsep + str(box.root)
    box.write("docs/jobs.md", "# Jobs\r\n\r\nWe dropped Redis at the café.\r\n")
    recall("init")
    recall("remember", "Never leave a débogueur in", "--deny-text", r"debugger\b")
    recall("remember", "--global", "Always answer in English")
    recall("compile")
    assert "débogueur" in box.read("AGENTS.md")
    assert [hit["path"] for hit in recall("search", "café", "--json").records] == ["docs/jobs.md"]
    recall("eval", "add", "redis", "--expect", "docs/jobs.md")
    box.git("add", "-A")
    recall("check", "--staged")
    assert "answer in English" in hook("SessionStart", source="startup")
    edit = {"file_path": "a.js", "content": "debugger;"}
    assert '"deny"' in hook("PreToolUse", tool_name="Write", tool_input=edit)


def test_a_checkout_with_crlf_is_current_and_stays_crlf(box):
    box.write(".recall/config.toml", 'targets = ["AGENTS.md", "CLAUDE.md", "cursor", "obsidian"]\n')
    box.claim("pref-pnpm", "Use pnpm", modality="must")
    box.claim("pref-strict", "Use strict types", modality="must", paths='["web/**/*.ts"]')
    box.recall("compile")
    box.commit()
    clone = box.root / "clone"
    box.git("clone", "-q", "-c", "core.autocrlf=true", str(box.repo), str(clone))
    before = snapshot(clone)
    assert all(b"\r\n" in data for data in before.values())
    box.recall("check", cwd=clone)
    box.recall("compile", cwd=clone)
    assert {name: snapshot(clone)[name] for name in before} == before
    box.recall("remember", "Always sign commits", cwd=clone)
    assert b"\n" not in (clone / "AGENTS.md").read_bytes().replace(b"\r\n", b"")
    box.git("add", "-A", cwd=clone)
    box.recall("check", "--staged", cwd=clone)
