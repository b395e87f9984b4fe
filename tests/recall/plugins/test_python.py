"""Python plugins: verbs, sources, agents and embedders, from a package or a folder."""

import sys

import pytest

from recall.plugins import verbs
from recall_cli import app

MANIFEST = """
[python]
{module}
adds = ["sources", "agents", "embedders"]

[[commands]]
name = "greet"
description = "Say hello"
"""
MODULE = """
import os
from recall_api import plugin

print("noise")
with open(os.path.expanduser("~/loaded"), "a") as log:
    log.write("x")

@plugin.hookimpl
def recall_verbs():
    import click

    @click.command()
    @click.argument("name")
    def greet(name):
        click.echo(f"hello {name}" if name != "boom" else 1 / 0)

    return {"greet": greet}

@plugin.hookimpl
def recall_sources(top):
    return ["notes/*.txt", "~/wiki"]

@plugin.hookimpl
def recall_agents():
    fields = {"folder": "~/.pilot", "user_file": "RULES.md", "project_file": "PILOT.md"}
    return [plugin.Agent("pilot", "Pilot", shell_variables=("IN_PILOT",), **fields)]

@plugin.hookimpl
def recall_embedders():
    def encode(texts):
        return [[text.count(letter) + 0.1 for letter in "abcdefghijklmnop"] for text in texts]

    return {"letters": lambda request: plugin.Model("letters", "1", encode)}
"""
IMPORTS = """
import sys
from recall_cli.main import main
status = main()
print(*sys.modules, file=sys.stderr)
sys.exit(status)
"""
SLOW = {"pluggy", "importlib.metadata", "recall.plugins.discovery", "recall.plugins.manifest"}


@pytest.fixture
def package(box, make):
    """A package as an installer lays it out, on the sandbox's import path."""

    def write(source=MODULE):
        site = box.root / "site"
        make(MANIFEST.format(module=""), own={"__init__.py": source}, folder=site / "recall_demo")
        box.write(site / "recall_demo-1.dist-info/METADATA", "Name: recall-demo\nVersion: 1\n")
        entry = "[recall.plugins]\ndemo = recall_demo\n"
        box.write(site / "recall_demo-1.dist-info/entry_points.txt", entry)

    (box.root / "site").mkdir()
    box.env |= {"PYTHONPATH": str(box.root / "site"), "PYTHONDONTWRITEBYTECODE": "1"}
    return write


def imported(box, *args, **options):
    return set(box.run(sys.executable, "-P", "-c", IMPORTS, *args, **options).err.split())


def test_every_built_in_verb_is_reserved():
    assert {*app.VERBS, *app._HIDDEN} == verbs.BUILT_IN - {"help"} | verbs.NEWER
    assert {*app._NEWER} == verbs.NEWER


def test_a_package_adds_a_verb_which_help_show_and_plan_do_not_load(box, package):
    package()
    assert "greet Say hello (package)" in " ".join(box.recall("--help").out.split())
    assert box.recall("plugin", "show", "demo", "--json").records[0]["origin"] == "package"
    box.recall("plugin", "plan", "demo")
    assert not (box.home / "loaded").exists()
    assert box.recall("greet", "you").out == "hello you\n"
    assert "the plugin demo failed (ZeroDivision" in box.recall("greet", "boom", code=70).err
    box.recall("greet", code=64)


def test_sources_are_fresh_and_a_warm_search_or_hook_loads_no_plugin(box, package):
    box.write("notes/a.txt", "walrus in the repo\n")
    box.write(box.home / "wiki/deep/b.md", "walrus in the wiki\n")
    box.recall("search", "walrus", code=None)
    package()
    found = {hit["path"] for hit in box.recall("search", "walrus", "--json").records}
    assert found == {"notes/a.txt", "~/wiki/deep/b.md"}
    box.recall("index")
    box.write(box.home / "wiki/c.md", "narwhal\n")
    (box.home / "loaded").unlink()
    assert imported(box, "search", "narwhal").isdisjoint(SLOW)
    for event in ("SessionStart", "UserPromptSubmit", "PreToolUse"):
        stdin = f'{{"hook_event_name": "{event}", "cwd": "{box.repo}", "prompt": "walrus"}}'
        assert imported(box, "hook", "--agent", "claude", stdin=stdin).isdisjoint(SLOW)
    assert imported(box, "list").isdisjoint(SLOW)
    assert not (box.home / "loaded").exists()
    (box.root / "site/recall_demo-1.dist-info").rename(box.root / "uninstalled")
    box.write("README.md", "# Readme\n")
    box.recall("search", "walrus", code=1)


def test_an_agent_gets_global_rules_counts_as_an_agent_and_has_no_say_in_tracked_files(
    box, package
):
    package()
    box.recall("remember", "--global", "Keep answers short")
    box.recall("install", "pilot")
    assert "Keep answers short" in (box.home / ".pilot/RULES.md").read_text()
    assert "this shell is pilot's" in box.recall("trust", env={"IN_PILOT": "1"}, code=65).err
    box.recall("remember", "Use pnpm")
    assert not (box.repo / "PILOT.md").exists()
    box.recall("compile", "--check", env={"PYTHONPATH": ""})


def test_an_embedder_is_used_once_it_is_named(box, package):
    pytest.importorskip("sqlite_vec")
    package()
    box.write("README.md", "# Title\n\nA cabbage and a badge.\n")
    box.write(box.home / ".recall/config.toml", '[embeddings]\nprovider = "letters"\n')
    assert "letters" in box.recall("embed").out


@pytest.mark.parametrize(
    "source",
    ["def broken(:", "raise SystemExit(3)", MODULE.replace('["notes/*.txt", "~/wiki"]', "1 / 0")],
)
def test_a_broken_plugin_is_named_and_skipped(box, package, source):
    package(source)
    box.write("README.md", "walrus\n")
    result = box.recall("search", "walrus", "--json")
    assert (len(result.records), "the plugin demo is broken" in result.err) == (1, True)
    states = {row["id"]: row["state"] for row in box.recall("plugin", "list", "--json").records}
    assert states == {"demo": "broken", "adr": "available"}


def test_a_repos_plugin_is_loaded_only_while_it_is_trusted(box, cli, make, install):
    install(make(MANIFEST.format(module='module = "m.py"'), own={"m.py": MODULE}))
    box.write("notes/a.txt", "walrus\n")
    box.write("README.md", "# Readme\n")
    for args, code in ((("search", "walrus"), 1), (("plugin", "list"), 0), (("greet", "x"), 65)):
        cli(*args, code=code)
    cli("remember", "Use pnpm")
    assert not (box.home / "loaded").exists()
    cli("trust")
    box.recall("search", "walrus")
    assert box.recall("greet", "x").out == "hello x\n"
    (box.home / "loaded").unlink()
    box.write(".recall/plugins/demo/m.py", MODULE + "\n")
    cli("search", "walrus", code=1)
    assert not (box.home / "loaded").exists()


def test_a_clone_cannot_pose_as_an_installed_package(box, make):
    make(MANIFEST.format(module=""), own={"__init__.py": MODULE}, folder=box.repo / "posing")
    box.write("posing-1.dist-info/entry_points.txt", "[recall.plugins]\ndemo = posing\n")
    box.recall("greet", "x", env={"PYTHONPATH": str(box.repo)}, code=64)


def test_a_plugin_with_an_embedder_loads_where_numpy_is_not_installed(box, package):
    package("import sys\nsys.modules['numpy'] = None\nfrom recall_api.plugin import *\n" + MODULE)
    assert box.recall("greet", "you").out == "hello you\n"
