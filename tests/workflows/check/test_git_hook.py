"""`install git` and `uninstall git`, judged by real commits."""

import os
import shlex
import sys
import sysconfig
from pathlib import Path

import pytest

from support import RECALL, ROOT, snapshot

HOOK = ".git/hooks/pre-commit"
BROKEN = ".recall/facts/broken.md"
THEIRS = 'echo "theirs ran as $0" >&2\ntest ! -e veto\n'


def script(box, name, content):
    path = box.write(name, content)
    path.chmod(0o750)
    return path


def assert_gated(box, top=None, **options):
    """A broken claim stops a commit in `top`, which goes through once the claim is gone."""
    top = top or box.repo
    broken = box.write(top / BROKEN, "no frontmatter\n")
    assert f"{BROKEN}:1: error" in box.commit(cwd=top, code=1, **options).err
    broken.unlink()
    assert "recall:" not in box.commit(cwd=top, **options).err


def assert_theirs_runs_and_blocks(box, name):
    assert f"theirs ran as {name}\n" in box.commit().err
    veto = box.write("veto", "")
    box.commit(code=1)
    veto.unlink()


def test_install_twice_then_uninstall_leaves_nothing(box):
    assert box.recall("install").out == f"git: installed in {HOOK}\n"
    once = box.read(HOOK)
    assert "already installed" in box.recall("install", "git").out
    assert box.read(HOOK) == once
    assert_gated(box)
    assert box.recall("uninstall", "git").out == f"git: removed {HOOK}\n"
    assert not (box.repo / HOOK).exists()
    assert "nothing" in box.recall("uninstall").out


def test_a_dry_run_changes_nothing(box):
    step = {"agent": "git", "path": HOOK, "reason": "", "line": "", "dry_run": True}
    step["parts"] = ["pre-commit"]
    assert box.recall("install", "--dry-run", "--json").records == [step | {"action": "create"}]
    assert not (box.repo / ".git/hooks").exists()
    box.recall("install")
    assert box.recall("uninstall", "--dry-run", "--json").records == [step | {"action": "remove"}]
    assert (box.repo / HOOK).exists()


@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_bad_input_gets_one_line(box, verb):
    assert "did you mean `git`" in box.recall(verb, "gitt", code=64).err
    assert "not in a git tree" in box.recall(verb, "git", cwd=box.home, code=3).err


@pytest.mark.parametrize("layout", ["worktree", "submodule", "bare"])
def test_runs_in_a_worktree_a_submodule_and_a_bare_repositorys_worktree(box, layout):
    box.commit()
    top = box.root / "linked"
    if layout == "submodule":
        top = box.new_repo("outer") / "inner"
        add = ("submodule", "add", "-q", str(box.repo), "inner")
        box.git("-c", "protocol.file.allow=always", *add, cwd=top.parent)
    elif layout == "bare":
        box.git("clone", "-q", "--bare", ".", "../bare.git")
        box.git("worktree", "add", "-q", str(top), cwd=box.root / "bare.git")
    else:
        box.git("worktree", "add", "-q", str(top))
    (top / "deep").mkdir()
    box.recall("install", "git", cwd=top / "deep")
    assert_gated(box, top)


@pytest.mark.parametrize("head", ["#!/bin/sh -eu\n", "#!/usr/bin/env bash\n# caf\xe9\n", ""])
def test_an_existing_script_runs_where_it_was_and_comes_back(box, head):
    original = (head + THEIRS).encode("latin-1")
    hook = script(box, HOOK, original)
    box.recall("install", "git")
    box.recall("install", "git")
    assert hook.read_bytes().count(b"check --staged") == 1
    assert_gated(box)
    assert_theirs_runs_and_blocks(box, HOOK)
    box.recall("uninstall", "git")
    assert (hook.read_bytes(), hook.stat().st_mode & 0o777) == (original, 0o750)
    assert os.listdir(hook.parent) == ["pre-commit"]


@pytest.mark.parametrize("original", ["", "#!/bin/sh", "#!/bin/sh\n", "\n", "exit 0"])
def test_the_barest_scripts_come_back_too(box, original):
    script(box, HOOK, original)
    assert box.recall("install", "--json").records[0]["action"] == "update"
    box.recall("uninstall")
    assert box.read(HOOK) == original


def test_lines_added_to_our_hook_outlive_it(box):
    box.recall("install")
    box.write(HOOK, box.read(HOOK) + THEIRS)
    box.recall("uninstall")
    assert "--staged" not in box.read(HOOK)
    assert_theirs_runs_and_blocks(box, HOOK)


def test_damaged_markers_are_refused(box):
    box.recall("install")
    damaged = box.read(HOOK).replace("# recall:end\n", THEIRS)
    box.write(HOOK, damaged)
    for verb in ("install", "uninstall"):
        assert f"{HOOK}:3: " in box.recall(verb, code=65).err
    assert box.read(HOOK) == damaged


def test_husky_keeps_its_setting_and_its_tracked_script(box):
    # The layout of husky 9: generated stubs, hidden from git, start the project's own script.
    box.write(".husky/_/.gitignore", "*")
    box.write(".husky/_/h", 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")"\nexit $?\n')
    stub = '#!/usr/bin/env sh\n. "$(dirname "$0")/h"'
    script(box, ".husky/_/pre-commit", stub)
    box.write(".husky/pre-commit", THEIRS)
    box.git("config", "core.hooksPath", ".husky/_")
    box.commit()
    config = box.read(".git/config")

    chained, lasting = box.recall("install", "git", "--json").records
    assert (chained["action"], lasting["path"]) == ("update", ".husky/pre-commit")
    assert (box.git("status", "--porcelain").out, box.read(".git/config")) == ("", config)
    assert_gated(box)
    assert_theirs_runs_and_blocks(box, ".husky/pre-commit")
    box.recall("uninstall", "git")
    assert (box.read(".husky/_/pre-commit"), box.read(".git/config")) == (stub, config)

    box.write(".husky/pre-commit", f"{lasting['line']}\n{THEIRS}")
    assert "already installed" in box.recall("install").out
    assert_gated(box)
    assert "not checked" in box.commit(env={"PATH": "/usr/bin:/bin"}).err


@pytest.mark.parametrize(
    "kind", ["tracked", "committable", "global", "shared", "link", "python", "off", "read-only"]
)
def test_where_we_cannot_chain_nothing_changes_and_the_line_is_printed(box, kind):
    theirs = "#!/bin/sh\n" + THEIRS
    if kind in ("tracked", "committable"):
        script(box, "hooks/" + ("pre-commit" if kind == "tracked" else "pre-push"), theirs)
        box.commit()
        box.git("config", "core.hooksPath", "hooks")
    elif kind == "global":
        box.git("config", "--global", "core.hooksPath", str(box.repo / ".git/hooks"))
    elif kind == "shared":
        (box.repo / ".git/hooks").symlink_to(script(box, box.home / "h/pre-commit", theirs).parent)
    elif kind == "link":
        (box.repo / ".git/hooks").mkdir()
        (box.repo / HOOK).symlink_to(script(box, "check.sh", theirs))
    elif kind == "python":
        script(box, HOOK, "#!/usr/bin/env python3\nprint('theirs')\n")
    else:
        box.write(HOOK, theirs).chmod(0o644 if kind == "off" else 0o555)
    before = snapshot(box.root), snapshot(box.repo / ".git")
    assert "recall check --staged" in box.recall("install", "git").out
    box.recall("uninstall", "git")
    assert (snapshot(box.root), snapshot(box.repo / ".git")) == before


def test_uninstall_finds_a_hook_that_a_later_hooks_path_displaced(box):
    box.recall("install")
    box.git("config", "core.hooksPath", "elsewhere")
    box.recall("uninstall")
    assert not (box.repo / HOOK).exists()


@pytest.fixture
def odd_install(box):
    """A virtualenv at an awkward path, with this recall's packages and a console script."""
    venv = box.root / "Program Files" / "Ramón's $env"
    box.run(sys.executable, "-m", "venv", "--without-pip", str(venv))
    [packages] = venv.glob("lib/*/site-packages")
    link = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n"
    box.write(packages / "recall.pth", link)
    start = f"#!/bin/sh\n'''exec' {shlex.quote(str(venv / 'bin/python'))} \"$0\" \"$@\"\n' '''\n"
    script(box, venv / "bin/recall", start + Path(RECALL).read_text().partition("\n")[2])
    return venv


@pytest.mark.parametrize("start", [["recall"], ["python", "-m", "recall_cli"]])
def test_works_from_an_awkward_path_with_a_bare_environment(box, odd_install, start):
    box.run(str(odd_install / "bin" / start[0]), *start[1:], "install", "git")
    assert "Ramón" in box.read(HOOK)
    box.write("recall/__init__.py", "raise SystemExit('the code in the repo ran')\n")
    assert_gated(box, env={"PATH": "/nonexistent", "LANG": "C"})


@pytest.mark.parametrize("gone", ["bin/recall", "bin/python", "lib/*/site-packages/recall.pth"])
def test_a_missing_recall_warns_and_lets_the_commit_through(box, odd_install, gone):
    script(box, HOOK, "#!/bin/sh\nset -e\n" + THEIRS)
    box.run(str(odd_install / "bin/recall"), "install", "git")
    next(odd_install.glob(gone)).unlink()
    box.write(BROKEN, "no frontmatter\n")
    # Python's own trace of a failed import is expected here, which `box.run` would not allow.
    said = box.run("sh", "-c", "git add -A && git commit -qm work 2>&1").out
    assert "this commit was not checked" in said
    assert "theirs ran" in said
    box.recall("install", "git")
    box.commit(code=1)


def test_a_fault_of_our_own_warns_and_lets_the_commit_through(box):
    box.recall("install", "git")
    box.write(BROKEN, "no frontmatter\n")
    faulty = box.write(box.root / "faulty/yaml.py", "raise RuntimeError('damaged')\n").parent
    commit = "git add -A && git commit -qm work 2>&1"
    said = box.run("sh", "-c", commit, env={"PYTHONPATH": str(faulty)}).out
    assert "internal error" in said
    assert "this commit was not checked" in said


def test_the_manual_shows_the_line_that_is_printed(box):
    script(box, HOOK, "#!/usr/bin/env python3\n")
    [step] = box.recall("install", "--json").records
    assert step["line"] in (ROOT / "docs/teams-and-ci.md").read_text().splitlines()
