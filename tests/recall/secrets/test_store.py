"""The store, its passphrase, and which repo may use what."""

import json
import os
import pty
import shutil
import subprocess
import sys
import termios
import time

import pytest

from support import RECALL, snapshot

SHOW = (
    "secret",
    "run",
    "--",
    sys.executable,
    "-c",
    "import os, json; print(json.dumps({**os.environ}))",
)


def passed(box, **options):
    return box.recall(*SHOW, **options).records[0]


def test_the_store_is_private_versioned_and_opens_by_its_documented_format(keeper, value):
    from base64 import b64decode
    from hashlib import scrypt

    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    assert keeper.store.stat().st_mode & 0o777 == 0o600
    file = json.loads(keeper.store.read_text())
    assert (file["version"], file["scrypt"]["n"]) == (1, 2**17)
    salt = b64decode(file["scrypt"]["salt"])
    key = scrypt(b"correct horse", salt=salt, n=2**17, r=8, p=1, maxmem=2**28, dklen=32)
    plain = AESGCM(key).decrypt(
        b64decode(file["nonce"]), b64decode(file["data"]), b"recall-secrets 1"
    )
    assert json.loads(plain)["secrets"]["API_KEY"]["value"] == value


def test_a_wrong_passphrase_or_a_damaged_file_changes_nothing(keeper):
    good = keeper.store.read_text()
    put = ("secret", "set", "OTHER")
    assert (
        "wrong passphrase"
        in keeper.recall(*put, stdin="x", env={"RECALL_PASSPHRASE": "no"}, code=65).err
    )
    assert (
        "RECALL_PASSPHRASE"
        in keeper.recall(*put, stdin="x", env={"RECALL_PASSPHRASE": ""}, code=7).err
    )
    assert keeper.store.read_text() == good
    for text, cause in [
        ("", "damaged"),
        (good[:200], "damaged"),
        (good.replace('"data": "', '"data": "AAAA'), "damaged"),
        (good.replace("131072", "17179869184"), "damaged"),
        (good.replace('"version": 1', '"version": 2'), "upgrade recall"),
    ]:
        keeper.store.write_text(text)
        assert cause in keeper.recall(*put, stdin="x", code=65).err
        assert keeper.store.read_text() == text


@pytest.mark.slow
def test_rotation_keeps_the_secrets_and_ends_the_old_passphrase(keeper, value):
    keeper.recall("secret", "rotate", code=65)
    keeper.recall("secret", "rotate", stdin="new one\n")
    keeper.recall("secret", "get", "API_KEY", code=65)
    assert (
        keeper.recall("secret", "get", "API_KEY", env={"RECALL_PASSPHRASE": "new one"}).out
        == value + "\n"
    )


def test_a_value_is_never_taken_from_arguments_or_repeated(box):
    for args in (["KEY", "hunter2x"], ["KEY=hunter2x"], ["KEY", "--value=hunter2x"]):
        assert "hunter2x" not in box.recall("secret", "set", *args, code=64).err
    assert snapshot(box.home).keys() == {".gitconfig"}


@pytest.mark.slow
def test_run_passes_only_what_is_bound(keeper, value):
    keeper.recall("secret", "set", "OTHER", stdin="two\nlines\n")
    env = passed(keeper)
    assert (env["API_KEY"], env.keys() & {"OTHER", "RECALL_PASSPHRASE"}) == (value, set())
    keeper.recall("secret", "bind", "OTHER", env={"CLAUDECODE": "1"}, code=65)
    keeper.recall("secret", "bind", "OTHER", "--as", "API_KEY", code=65)
    keeper.recall("secret", "unbind", "API_KEY")
    keeper.recall("secret", "bind", "OTHER", "--as", "API_KEY")
    assert passed(keeper)["API_KEY"] == "two\nlines"
    keeper.recall("secret", "rm", "OTHER")
    assert keeper.recall("secret", "list", "--json").records == [
        {"name": "API_KEY", "bound": False, "variable": None, "repos": []}
    ]
    keeper.recall("secret", "run", "sh", "-c", "exit 9", code=9)
    keeper.recall("secret", "run", "no-such-program", code=127)


@pytest.mark.slow
def test_a_copy_or_a_namesake_gains_nothing_and_a_worktree_shares(keeper, value):
    keeper.commit()
    keeper.git("worktree", "add", "-q", keeper.root / "linked")
    assert passed(keeper, cwd=keeper.root / "linked")["API_KEY"] == value
    copy = shutil.copytree(keeper.repo, keeper.root / "elsewhere/repo")
    pointing = keeper.write(keeper.root / "pointing/.git", f"gitdir: {keeper.repo}/.git\n").parent
    for folder in (copy, pointing, shutil.copytree(keeper.root / "linked", keeper.root / "twin")):
        assert keeper.recall("secret", "get", "API_KEY", cwd=folder, code=65).out == ""
    assert (
        "belongs to" in keeper.recall("secret", "set", "API_KEY", stdin="x", cwd=copy, code=65).err
    )
    shutil.rmtree(keeper.repo / ".git")
    keeper.git("init", "-q")
    assert "API_KEY" not in passed(keeper)


@pytest.mark.slow
def test_writers_at_once_lose_nothing(box):
    box.env["RECALL_PASSPHRASE"] = "p"
    script = 'for n in 1 2 3 4; do echo value-$n | "$0" secret set KEY_$n & done; wait'
    assert box.run("sh", "-c", script, RECALL).err == ""
    assert len(box.recall("secret", "list", "--json").records) == 4


def test_the_store_never_lies_in_a_repo(box):
    env = {"RECALL_PASSPHRASE": "p", "XDG_DATA_HOME": str(box.repo / "data")}
    box.recall("secret", "set", "KEY", stdin="x", env=env, code=6)
    assert snapshot(box.repo) == {}


def test_a_terminal_is_asked_for_the_value_and_twice_for_a_new_passphrase(box):
    keyboard, terminal = pty.openpty()
    command = [RECALL, "secret", "set", "KEY"]
    with subprocess.Popen(
        command, stdin=terminal, stderr=terminal, start_new_session=True
    ) as process:
        shown = b""
        for count, answer in enumerate((b"typed-value\n", b"phrase\n", b"phrase\n"), 1):
            while shown.count(b":") < count:
                shown += os.read(keyboard, 1000)
            # What is typed before the echo goes off is thrown away.
            while termios.tcgetattr(terminal)[3] & termios.ECHO and process.poll() is None:
                time.sleep(0.01)
            os.write(keyboard, answer)
        assert process.wait(60) == 0
    os.close(keyboard)
    os.close(terminal)
    assert b"typed-value" not in shown
    assert "KEY" in box.recall("secret", "list", env={"RECALL_PASSPHRASE": "phrase"}).out


@pytest.mark.slow
def test_the_keyring_unlocks_the_store_and_follows_a_rotation(keeper, value):
    from helpers.secret_service import secret_service

    assert "RECALL_PASSPHRASE" in keeper.recall("secret", "keyring", code=6).err
    with secret_service(keeper):
        keeper.recall("secret", "keyring")
        del keeper.env["RECALL_PASSPHRASE"]
        keeper.recall("secret", "rotate", stdin="another")
        assert keeper.recall("secret", "get", "API_KEY").out == value + "\n"
        keeper.recall("secret", "keyring", "--remove")
        keeper.recall("secret", "get", "API_KEY", code=7)


def test_the_main_job_imports_no_extra(box):
    imports = box.run(sys.executable, "-X", "importtime", RECALL, "remember", "Use pnpm").err
    assert "recall.vault.claim_store" in imports
    assert [name for name in ("cryptography", "keyring", "dotenv") if name in imports] == []


def test_a_torn_line_of_the_audit_log_spoils_no_other(keeper):
    log = keeper.store.with_name("audit.jsonl")
    log.write_text('{"time": "20')
    keeper.recall("secret", "get", "API_KEY")
    assert json.loads(log.read_text().split("\n")[1])["action"] == "get"


@pytest.mark.parametrize("verb", ["rotate", "keyring"])
def test_a_passphrase_given_as_an_argument_is_not_repeated(box, verb):
    assert "hunter2" not in box.recall("secret", verb, "--new=hunter2", "hunter2", code=64).err
