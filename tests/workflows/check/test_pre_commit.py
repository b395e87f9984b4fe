"""Life with the real pre-commit framework."""

import shutil
import sys

import pytest

from support import FIRST_ENV, ROOT, need

PRE_COMMIT = (sys.executable, "-m", "pre_commit")
BROKEN = ".recall/facts/broken.md"
LOCAL_CONFIG = """\
repos:
- repo: local
  hooks:
  - {id: veto, name: veto, entry: vetoed, language: fail, files: ^veto$}
"""


def installer_env():
    """What pip needs to reach the package index."""
    names = ("PIP_", "SSL_", "REQUESTS_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    return {key: value for key, value in FIRST_ENV.items() if key.upper().startswith(names)}


def committed_copy(box):
    """This project's working tree as a repo of one commit, and that commit."""
    need((ROOT / ".git").exists(), "a git checkout of this project")
    copy = box.new_repo("source")
    listing = ("-c", f"safe.directory={ROOT}", "ls-files", "-zco", "--exclude-standard")
    for name in box.git(*listing, cwd=ROOT).out.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    box.commit(cwd=copy)
    return copy, box.git("rev-parse", "HEAD", cwd=copy).out.strip()


@pytest.mark.slow
def test_the_published_hook_installs_itself_and_judges_commits(ruled):
    box = ruled
    source, revision = committed_copy(box)
    config = f"repos:\n- repo: {source}\n  rev: {revision}\n  hooks:\n  - id: recall-check\n"
    box.write(".pre-commit-config.yaml", config)
    box.env["PATH"] = box.env["PATH"].partition(":")[2]  # Only the hook's own recall is left.
    box.run(*PRE_COMMIT, "install", "--install-hooks", env=installer_env())
    assert "Passed" in box.commit().err

    box.git("rm", "-q", ".recall/facts/pref-tabs.md")
    assert "recall compile" in box.git("commit", "-m", "only a deletion", code=1).err
    box.git("reset", "-q", "--hard")
    box.claim("pref-tabs", "Indent with spaces.", modality="must")
    assert "recall compile" in box.git("commit", "-am", "from a temporary index", code=1).err
    box.recall("compile")
    assert "Passed" in box.git("commit", "-am", "compiled").err


@pytest.mark.parametrize("ours_first", [True, False])
def test_our_hook_and_the_frameworks_run_together_in_either_order(box, ours_first):
    box.write(".pre-commit-config.yaml", LOCAL_CONFIG)
    if ours_first:
        box.recall("install", "git")
    box.run(*PRE_COMMIT, "install")
    theirs = box.read(".git/hooks/pre-commit")
    box.recall("install", "git")
    box.run(*PRE_COMMIT, "install")

    broken = box.write(BROKEN, "no frontmatter\n")
    assert box.commit(code=1).err.count(f"{BROKEN}:1: error") == 1
    broken.rename(box.repo / "veto")
    assert "vetoed" in box.commit(code=1).err
    box.recall("uninstall", "git")
    assert [path.read_text() for path in (box.repo / ".git/hooks").iterdir()] == [theirs]
