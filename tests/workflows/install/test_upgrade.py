"""`upgrade`: recall's own files follow the release, and nothing of the user's is lost."""

import json
import os
import shutil
import sys
from hashlib import sha256
from itertools import count

import pytest

from recall import files
from recall.vault import shipped
from recall_adapters import skills, vault_files
from recall_workflows.install import install, new_vaults
from recall_workflows.install.upgrade import upgrade
from support import BIN, RECALL, ROOT, snapshot

SEARCH, RETIRED = "adapters/skills/recall-search/SKILL.md", "adapters/skills/recall-old/SKILL.md"


@pytest.fixture
def vault(box, monkeypatch):
    """A vault and two agents as an earlier release, installed elsewhere, set them up."""
    earlier = vault_files.shipped() | {"SCHEMA.md": b"old\n", SEARCH: b"old\n", RETIRED: b"old\n"}
    del earlier["bin/recall-index"]
    program = box.write(box.root / "old venv/recall", "#!/bin/sh\n")
    program.chmod(0o755)
    box.write(box.home / ".claude/settings.json", '{"theme": "dark"}')
    with monkeypatch.context() as patch:
        patch.setattr(vault_files, "shipped", lambda: earlier)
        patch.setattr(skills, "NAMES", ("recall-search", "recall-old"))
        patch.setattr(sys, "argv", [str(program)])
        new_vaults.init(None, folder=None, examples=False)
        install.install(None, ["claude", "codex"])
        install.install(None, ["git"])
        patch.setenv("CLAUDE_CONFIG_DIR", str(box.home / ".claude-work"))
        install.install(None, ["claude"])
    monkeypatch.setattr(sys, "argv", [RECALL])
    return box.home / ".recall"


def done(outcome, vault):
    assert outcome.errors == []
    return {os.path.relpath(s.path, vault): s.action for s in outcome.steps if s.agent == "vault"}


def test_init_writes_the_list_and_records_each_hash(box):
    box.recall("init")
    vault = box.home / ".recall"
    assert (vault / "SCHEMA.md").read_bytes() == (ROOT / "SCHEMA.md").read_bytes()
    lines = (vault / shipped.MANIFEST).read_text().splitlines()[1:]
    assert lines == [
        f"{sha256((vault / name).read_bytes()).hexdigest()}  {name}"
        for name in sorted(vault_files.shipped())
    ]
    before = snapshot(box.home)
    assert box.recall("upgrade").out == ""
    assert snapshot(box.home) == before


def test_the_entry_points_find_recall_and_their_own_vault(box):
    vault = box.root / "it's 100% $mine"
    box.recall("init", env={"RECALL_HOME": str(vault)})
    box.claim("fact-a", "Gizmos are blue.", folder=vault / "knowledge/facts/global")
    (link := box.root / "find").symlink_to(vault / "bin/recall-search")
    assert "blue" in box.run(link, "gizmos", env={"PATH": "/usr/bin:/bin"}).out
    (vault / ".state/program").unlink()
    path = f"{vault}/bin:{BIN}:/usr/bin:/bin"
    assert "fact-a" in box.run(vault / "bin/recall", "list", env={"PATH": path}).out
    (tools := box.root / "tools").mkdir()
    for name in ("dirname", "grep"):
        (tools / name).symlink_to(shutil.which(name))
    lost = box.run(vault / "bin/recall", env={"PATH": f"{vault}/bin:{tools}"}, code=127)
    assert "not found" in lost.err


def test_it_does_what_its_dry_run_said_and_a_second_run_does_nothing(box, vault):
    def steps(*flags):
        records = box.recall("upgrade", "--json", *flags).records
        return [(record["action"], record["path"]) for record in records]

    before = snapshot(box.root)
    foreseen = steps("--dry-run")
    assert snapshot(box.root) == before
    assert steps() == foreseen
    assert steps() == []
    assert {name: (vault / name).read_bytes() for name in vault_files.shipped()} == (
        vault_files.shipped()
    )
    assert not (vault / RETIRED).parent.exists()
    for folder in (".claude/skills", ".claude-work/skills", ".agents/skills"):
        links = {link.name: link.resolve().parent for link in (box.home / folder).iterdir()}
        assert links == dict.fromkeys(skills.NAMES, vault / "adapters/skills")
    texts = {**snapshot(box.home), "hook": (box.repo / ".git/hooks/pre-commit").read_bytes()}
    assert [n for n, text in texts.items() if b"old venv" in text and "backups" not in n] == []
    assert RECALL in box.read(box.home / ".claude-work/settings.json")
    box.recall("uninstall")
    assert box.read(box.home / ".claude/settings.json") == '{"theme": "dark"}'
    assert not (box.home / ".claude/skills").exists()


def test_edited_and_unrecorded_files_are_kept_until_forced_and_then_backed_up(box, vault):
    mine = {name: f"my {name}".encode() for name in (SEARCH, RETIRED, "bin/recall-index")}
    for name, data in (mine | {"bin/own": b"x"}).items():
        box.write(vault / name, data)
    new_vaults.init(None, folder=None, examples=False)
    kept = dict.fromkeys(mine, "manual")
    assert done(upgrade(None), vault) == kept | {"SCHEMA.md": "update"}
    assert done(upgrade(None), vault) == kept
    assert snapshot(vault).items() >= mine.items()
    assert box.read(box.home / ".claude/skills/recall-old/SKILL.md") == f"my {RETIRED}"
    forced = done(upgrade(None, force=True), vault)
    assert forced == {SEARCH: "update", RETIRED: "remove", "bin/recall-index": "update"}
    assert {*snapshot(box.home / ".local/share/recall/backups").values()} >= {*mine.values()}
    assert (vault / "bin/own").exists()
    assert os.access(vault / "bin/recall-index", os.X_OK)


def test_the_manifest_cannot_have_a_claim_or_a_file_elsewhere_removed(box, vault):
    claim = box.claim("fact-a", "A.", folder=box.global_facts)
    outside = box.write(box.home / "notes/file", claim.read_bytes())
    (vault / "bin/link").symlink_to(outside.parent)
    names = ("knowledge/facts/global/fact-a.md", "bin/../../notes/file", outside, "bin/link/file")
    lines = "".join(f"{sha256(claim.read_bytes()).hexdigest()}  {name}\n" for name in names)
    box.write(vault / shipped.MANIFEST, lines.encode() + b"\xff junk")
    upgrade(None, force=True)
    assert claim.exists()
    assert outside.exists()


def test_an_older_release_leaves_a_newer_ones_files(box, vault):
    manifest = vault / shipped.MANIFEST
    box.write(
        manifest, "# recall-manifest 1, release 99.0\n" + box.read(manifest).split("\n", 1)[1]
    )
    outcome = upgrade(None)
    assert done(outcome, vault) == {}
    assert "99.0" in outcome.warnings[0]
    assert RECALL in box.read(box.home / ".claude/settings.json")


def test_what_the_user_took_out_stays_out_and_a_bad_file_stops_nothing_else(box, vault):
    box.write(box.home / ".claude/settings.json", "{}")
    box.write(box.home / ".claude.json", "{ broken")
    assert ".claude.json:1" in box.recall("upgrade", code=65).err
    assert json.loads(box.read(box.home / ".claude/settings.json")) == {}
    assert RECALL in box.read(box.home / ".claude-work/settings.json")


def test_upgrading_another_vault_leaves_the_agents_alone(box, vault, monkeypatch):
    (box.root / "other").mkdir()
    monkeypatch.setenv("RECALL_HOME", str(box.root / "other"))
    assert {step.agent for step in upgrade(None).steps} == {"vault"}


def test_a_regesto_instance_keeps_every_byte(box):
    instance = box.root / "kb"
    for name in ("SCHEMA.md", ".regesto-manifest", "bin/regesto-search", ".stignore", ".gitignore"):
        box.write(instance / name, "# Regesto's\n")
    box.write(instance / "config.toml", 'agents = ["claude"]\n')
    box.write(instance / ".state/machine", "studio\n")
    before = snapshot(instance)
    box.recall("init", "--dir", instance)
    assert snapshot(instance) == before
    assert "kept" in box.recall("upgrade").out
    assert snapshot(instance).items() > before.items()


class Killed(BaseException):
    pass


@pytest.mark.slow
def test_killed_at_any_write_the_next_release_finishes_the_job(box, vault, monkeypatch):
    def state():
        found = {n: data for n, data in snapshot(box.home).items() if ".local/" not in n}
        return found, {path: path.is_symlink() and path.readlink() for path in vault.rglob("*")}

    def dying(real, left):
        def call(*args, **options):
            result = real(*args, **options)
            if result is not False and next(left) == 0:
                raise Killed
            return result

        return call

    shutil.copytree(box.home, box.root / "start", symlinks=True)
    upgrade(None)
    wanted, between = state(), vault_files.shipped() | {"SCHEMA.md": b"between\n", "bin/x": b""}
    for writes in count():
        shutil.rmtree(box.home)
        shutil.copytree(box.root / "start", box.home, symlinks=True)
        with monkeypatch.context() as patch:
            left = count(-writes)
            patch.setattr(vault_files, "shipped", lambda: between)
            for module, name in ((files, "replace"), (files, "remove"), (os, "symlink")):
                patch.setattr(module, name, dying(getattr(module, name), left))
            try:
                upgrade(None)
                break
            except Killed:
                pass
        assert upgrade(None).errors == []
        assert state() == wanted, writes
    assert writes > 20
