"""The three layers, the personal vault and its projects."""

import os
import time
import tomllib

import pytest

from recall import config
from recall.vault import projects
from support import snapshot

PORT = ("--subject", "server", "--relation", "port")


def statements(box, **options):
    return [claim["statement"] for claim in box.recall("list", "--json", **options).records]


def test_personal_claims_change_nothing_in_the_repo(box):
    for flag in ("--global", "--private"):
        box.recall("remember", f"Keep {flag[2:]} notes short", flag)
    assert snapshot(box.repo) == {}
    assert [(c["layer"], c["path"]) for c in box.recall("list", "--json").records] == [
        ("private", "~/.recall/knowledge/facts/projects/repo/pref-keep-private-notes-short.md"),
        ("global", "~/.recall/knowledge/facts/global/pref-keep-global-notes-short.md"),
    ]


def test_the_project_prevails_and_retires_nothing(box):
    for number, flags in enumerate((["--global"], ["--private"], [])):
        box.recall("remember", f"Port {number}", *PORT, *flags)
    listed = box.recall("list", "--json").records
    assert [(c["layer"], c["status"], c["overridden_by"]) for c in listed] == [
        ("project", "active", None),
        ("private", "active", listed[0]["id"]),
        ("global", "active", listed[0]["id"]),
    ]
    assert [hit["path"] for hit in box.recall("search", "port", "--json").records] == [
        listed[0]["path"]
    ]


@pytest.mark.parametrize(
    "url",
    [
        "https://Git.Example/a/api.git",
        "https://user:word@git.example:8443/a/api/",
        "git@git.example:a/api.git",
        "ssh://git@git.example:22/a/api",
    ],
)
def test_every_spelling_of_a_remote_is_one_key(url):
    assert projects.remote_key(url) == "git.example/a/api"


def test_clones_share_private_claims_and_namesakes_do_not(box):
    first = box.new_repo("one", "git@git.example:a/api.git")
    clone = box.new_repo("two", "https://git.example/a/api")
    namesake = box.new_repo("three", "https://git.example/b/api")
    box.recall("remember", "Of a", "--private", cwd=first)
    assert statements(box, cwd=namesake) == []
    box.recall("remember", "Of b", "--private", cwd=namesake)
    assert (statements(box, cwd=clone), statements(box, cwd=namesake)) == (["Of a"], ["Of b"])
    assert box.recall("project", "--json", cwd=namesake).records[0]["name"] == "b-api"
    box.recall("project", "link", "api", cwd=namesake)
    assert statements(box, cwd=namesake) == ["Of a"]
    box.recall("project", "unlink", cwd=namesake)
    assert (statements(box, cwd=namesake), statements(box, cwd=first)) == ([], ["Of a"])


def test_a_repo_without_a_remote_keeps_its_claims_through_a_move(box):
    box.recall("remember", "Mine", "--private")
    box.commit()
    box.git("worktree", "add", "-q", str(box.root / "linked"))
    assert statements(box, cwd=box.root / "linked") == ["Mine"]
    moved = box.repo.rename(box.root / "moved")
    box.git("remote", "add", "origin", "https://git.example/a/b", cwd=moved)
    assert statements(box, cwd=moved) == ["Mine"]
    assert statements(box, cwd=box.new_repo("repo")) == []


def test_a_regesto_instance_opens_unchanged(box):
    vault = box.root / "kb"
    fields = {"schema_version": 1, "type": "fact", "status": "active", "source": "codex@desk"}
    for name, folder in (("a", "global"), ("b", "projects/api"), ("c", "projects/web")):
        folder = vault / "knowledge/facts" / folder
        box.claim(
            f"fact-{name}", f"Gizmo {name}.", folder=folder, subject=name, relation="r", **fields
        )
    box.write(vault / "config.toml", 'agents = ["claude"]\n[projects]\n"api-2" = "api"\n')
    box.write(vault / "inbox/codex@desk/note.md", "Gizmo in the inbox")
    before = snapshot(vault)
    here = {
        "cwd": box.new_repo("x", "git@git.example:a/api-2.git"),
        "env": {"RECALL_HOME": str(vault)},
    }
    assert statements(box, **here) == ["Gizmo b.", "Gizmo a."]
    assert len(box.recall("search", "gizmo", "--json", **here).records) == 2
    assert box.recall("lint", **here).out == ""
    assert snapshot(vault) == before


def test_a_git_tree_at_home_is_no_repo(box):
    box.git("init", "-q", cwd=box.home)
    box.recall("remember", "Use pnpm", cwd=box.home, code=3)


def test_init_is_safe_to_repeat_and_its_examples_are_clean(box):
    box.recall("init", "--examples")
    assert len(statements(box)) == 3
    assert box.recall("lint").out == ""
    box.recall("check")
    box.recall("forget", box.recall("list", "--json").records[0]["id"])
    before = snapshot(box.repo)
    assert box.recall("init", "--examples").out == ""
    assert snapshot(box.repo) == before


def test_init_dir_chooses_the_personal_vault(box):
    box.recall("init", "--dir", str(box.root / "synced"))
    box.recall("remember", "Be brief", "--global")
    assert (box.root / "synced/knowledge/facts/global/pref-brief.md").exists()
    assert snapshot(box.repo) == {}
    assert statements(box, env={"RECALL_HOME": str(box.root / "other")}) == []


@pytest.mark.parametrize("vault", [config.PROJECT, config.PERSONAL])
def test_the_config_template_holds_the_defaults(vault):
    text = config.template(vault)
    assert tomllib.loads(text) == {}
    live = "\n".join(line[2:] for line in text.split("\n")[1:] if line.startswith("# "))
    settings = config.Config("config.toml", vault, data=live.encode())
    for key, setting in config.SETTINGS.items():
        assert settings.is_set(key) == (vault in setting.vaults)
        assert settings.get(key) == setting.default


def test_config_shows_what_is_in_force(box):
    box.write(".recall/config.toml", "\ufeff[budget]\r\nshould = 99\r\n")
    assert box.recall("config", "budget.should").out == "99\n"
    assert box.recall("config", "budget.should", "--global").out == "3000\n"
    assert "budget.must = 6000  # default" in box.recall("config").out
    assert "did you mean" in box.recall("config", "budget.mus", code=64).err


def test_a_claim_linked_from_outside_the_repo_is_not_read(box):
    secret = box.claim("x", "Not this repo's.", folder=box.root / "outside")
    (box.repo / ".recall/facts").mkdir(parents=True)
    (box.repo / ".recall/facts/x.md").symlink_to(secret)
    assert statements(box) == []


def test_the_catalog_sees_an_edit_that_keeps_size_and_mtime(box):
    path = box.claim("x", "Use tabs")
    time.sleep(0.05)  # Only a file that has been still for a moment is cached.
    assert statements(box) == ["Use tabs"]
    (cache,) = box.home.glob(".claude/recall/*/claims.db")
    before = path.stat()
    box.claim("x", "Use taps")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert statements(box) == ["Use taps"]
    cache.write_bytes(b"garbage" * 1000)
    assert statements(box) == ["Use taps"]
