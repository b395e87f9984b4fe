"""Deploying to a real sshd."""

import io
from base64 import b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.sshd import HOST, sshd
from support import snapshot

dotenv = pytest.importorskip("dotenv")

from recall.errors import BadFile, Locked  # noqa: E402
from recall.secrets import envfile  # noqa: E402
from recall_adapters.remote import remote_file  # noqa: E402

EXISTING = b'# prod\r\nexport PORT=80 # web\r\nCERT="one\r\ntwo"\r\n\r\nLAST=\xe9'


def read_back(data):
    return dotenv.dotenv_values(
        stream=io.StringIO(data.decode("latin-1"), newline=""), interpolate=False
    )


@given(
    st.text("ab '\"\\$`#=\n\r\t{}", min_size=1), st.sampled_from([b"", b"\xef\xbb\xbf", EXISTING])
)
def test_any_value_is_appended_and_reads_back(value, old):
    content = envfile.plan(old, {"NEW": value}, "x").content
    assert content.startswith(old)
    assert read_back(content.removeprefix(b"\xef\xbb\xbf"))["NEW"] == value


@pytest.fixture
def remote(box):
    home = box.root / "remote"
    home.mkdir()
    (home / ".bashrc").write_text("echo A greeting from a login script\n")
    with sshd(box, home):
        yield home


def deploy(box, path, *args, **options):
    return box.recall("secret", "deploy", f"{HOST}:{path}", *args, "--json", **options)


@pytest.mark.slow
def test_a_deploy_is_planned_then_applied_and_leaks_nowhere(keeper, remote, value):
    name = "it's $(a) file.env"
    (remote / name).write_bytes(EXISTING)
    (remote / name).chmod(0o644)
    outputs = [keeper.recall("secret", "set", "UNBOUND", stdin=value), deploy(keeper, f"~/{name}")]
    plan = outputs[-1].records[0]
    assert (plan["add"], plan["keep"]) == (["API_KEY"], ["PORT", "CERT", "LAST"])
    assert (remote / name).read_bytes() == EXISTING
    outputs += [
        deploy(keeper, f"~/{name}", "--apply", plan["hash"]),
        keeper.recall("secret", "run", "true"),
        keeper.recall("secret", "list"),
        keeper.recall("secret", "rotate", stdin="new"),
    ]
    written = (remote / name).read_bytes()
    assert written == EXISTING + f"\r\nAPI_KEY='{value}'\r\n".encode()
    assert (remote / name).stat().st_mode & 0o777 == 0o600
    everything = (
        snapshot(keeper.root) | snapshot(keeper.repo / ".git") | {"said": str(outputs).encode()}
    )
    assert b"deploy" in everything["home/.local/share/recall/secrets/audit.jsonl"]
    assert b"mktemp" in everything["ssh/command-lines"]
    for trace in (value.encode(), b64encode(value.encode())[:20], value.encode().hex().encode()):
        assert {path for path, data in everything.items() if trace in data} <= {f"remote/{name}"}


@pytest.mark.slow
def test_a_change_since_the_plan_stops_it(keeper, remote):
    plan = deploy(keeper, ".env").records[0]
    (remote / ".env").write_text("A=1\n")
    assert "changed since" in deploy(keeper, ".env", "--apply", plan["hash"], code=65).err
    assert (remote / ".env").read_text() == "A=1\n"


def test_the_host_itself_refuses_a_file_that_changed_after_our_read(box, remote, monkeypatch):
    monkeypatch.setenv("PATH", box.env["PATH"])
    (remote / "real").write_text("A=1\nB=2\n")
    (remote / ".env").symlink_to("real")
    for old in (None, b"", b"A=1\n", b"A=1\nB=3\n"):
        with pytest.raises(Locked):
            remote_file.extend(HOST, ".env", old, (old or b"") + b"C=3\n")
    remote_file.extend(HOST, ".env", b"A=1\nB=2\n", b"A=1\nB=2\nC=3\n")
    remote_file.extend(HOST, "new", None, b"C=3\n")
    assert (remote / ".env").is_symlink()
    assert (remote_file.read(HOST, "real"), remote_file.read(HOST, "new")) == (
        b"A=1\nB=2\nC=3\n",
        b"C=3\n",
    )
    assert sorted(snapshot(remote)) == [".bashrc", ".env", "new", "real"]


@pytest.mark.slow
def test_a_key_on_the_host_is_never_changed(keeper, remote):
    (remote / ".env").write_text("API_KEY=theirs\n")
    plan = deploy(keeper, ".env").records[0]
    assert (plan["add"], plan["differs"]) == ([], ["API_KEY"])


@pytest.mark.slow
def test_a_failed_read_is_never_an_empty_file(keeper, remote):
    (remote / "folder").mkdir()
    (remote / "dangling").symlink_to("nothing")
    (remote / "broken").write_text('A=1\nB="never closed\n')
    for path in ("missing/.env", "folder", "dangling"):
        assert "cannot read" in deploy(keeper, path, code=6).err
    assert "broken:2" in deploy(keeper, "broken", code=65).err
    (keeper.root / "ssh/known_hosts").write_text("")
    assert "Host key verification failed" in deploy(keeper, ".env", code=6).err
    keeper.recall("secret", "deploy", "--", "-oProxyCommand=x:.env", code=64)


def test_no_key_is_added_where_a_shell_would_join_it_to_the_last():
    with pytest.raises(BadFile, match="f:2: ends in a backslash"):
        envfile.plan(b"A=1\nB=2\\\n", {"K": "v"}, "f")
    assert envfile.plan(b"A=1 # C:\\\n", {"K": "v"}, "f").add == ["K"]
