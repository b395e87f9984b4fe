"""The example plugin, from plan to remove."""

import json
import sys
import urllib.request

import pytest

from support import RECALL, snapshot

pytest.importorskip("pluggy")
pytest.importorskip("coloraide")


@pytest.mark.slow
def test_from_plan_to_remove(box, cli, install):
    box.write("AGENTS.md", "# Mine\n\nMy own text.\n")
    before = snapshot(box.repo)
    install("adr")
    cli("plugin", "verify", "adr")
    assert "own commands: `recall adr` (Record, list" in box.read("AGENTS.md")
    cli("generate", "cli", ".recall/plugins/adr", "--out", "tools/adr/client.py", "--check")
    box.recall("adr", "list", code=65)
    cli("trust")
    first = box.recall("adr", "new", "Jobs go through Redis", "--why", "it is fast")
    assert first.out == "1. [accepted] Jobs go through Redis\n"

    server = box.start(RECALL, "adr", "serve", "--port", "0", env={"ADR_TOKEN": "sesame"})
    try:
        url = server.stdout.readline().decode().strip()
        assert url.startswith("http://127.0.0.1:"), server.stderr.read()

        def client(*args, token="sesame", code=0):
            env = {"ADR_URL": url, "ADR_TOKEN": token}
            return box.run(sys.executable, "tools/adr/client.py", *args, env=env, code=code).out

        client("list", token="wrong", code=3)
        client("show", "9", code=1)
        said = ("Jobs go through Postgres", "--why", "one transaction", "--supersedes", "1")
        second = json.loads(client("new", *said, "--json"))
        assert (second["number"], second["status"]) == (2, "proposed")
        assert json.loads(client("new", *said, "--json")) == second
        cli("review", "accept", second["id"])
        assert json.loads(client("new", *said, "--json"))["number"] == 2
        again = ("adr", "serve", "--port", url.rpartition(":")[2])
        assert "give another --port" in box.recall(*again, env={"ADR_TOKEN": "x"}, code=64).err
        accepted = json.loads(client("list", "--status", "accepted", "--json"))
        assert [decision["number"] for decision in accepted] == [0, 2]
        with urllib.request.urlopen(f"{url}/components.js") as page:
            assert b'"ds-badge-superseded"' in page.read()
    finally:
        server.kill()
        server.communicate()

    assert cli("search", "why", "Postgres", "--json").records[0]["path"] == second["path"]
    cli("trust", "--show")
    cli("lint")
    cli("plugin", "remove", "adr")
    after = {name: data for name, data in snapshot(box.repo).items() if "/.state/" not in name}
    decisions = [name for name in after if name.startswith(".recall/facts/dec-jobs")]
    assert len(decisions) == 2
    assert after == before | {name: after[name] for name in decisions}
