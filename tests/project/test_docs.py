"""The docs are run, and checked against the code."""

import doctest
import re
import runpy

import pytest

import recall_api
from compat import surface
from recall import config, errors
from recall.vault import claimfile
from recall_cli.app import VERBS
from support import ROOT

PAGES = [ROOT / name for name in ("README.md", "SCHEMA.md", "CONTRIBUTING.md")]
PAGES += sorted((ROOT / "docs").rglob("*.md"))


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_api_examples_run(box):
    result = doctest.testfile(str(ROOT / "docs/python-api.md"), module_relative=False)
    assert (result.failed, result.attempted) == (0, text("docs/python-api.md").count(">>> "))


def test_the_whole_api_is_documented():
    assert [
        name for name in recall_api.__all__ if f"`{name}" not in text("docs/python-api.md")
    ] == []


def test_the_schema_names_every_field_and_its_example_reads():
    assert [key for key in claimfile.FIELDS if f"`{key}`" not in text("SCHEMA.md")] == []
    example = re.search(r"```markdown\n(---\n.*?)```", text("SCHEMA.md"), re.DOTALL)[1]
    claim, warnings = claimfile.parse(example.encode(), "pref-use-pnpm.md", "project", "project")
    assert (claim.binding, warnings) == (True, [])


def test_every_verb_setting_and_exit_code_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES if page.name != "reference.md")
    assert [verb for verb in VERBS if f"recall {verb}" not in manual] == []
    reference = text("docs/configuration.md")
    assert [key for key in config.SETTINGS if f"| `{key}` |" not in reference] == []
    codes = {kind.exit_code for kind in vars(errors).values() if hasattr(kind, "exit_code")}
    assert [code for code in codes if f"| {code} |" not in text("docs/commands.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    links = re.findall(r"\]\((?!\w+:|#)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_verbs_and_flags_that_exist(page):
    commands, wrong = surface.commands(), []
    for line in re.findall(r"`recall ([a-z][^`\n]*)`", page.read_text(encoding="utf-8")):
        words = re.split(r" (?:--|&&|\|) ", re.sub(r"'.*?'|\".*?\"", "", line))[0].split()
        if command := commands.get(surface.verb_of(words)):
            below = getattr(command, "commands", {}).values()
            known = {name for one in (command, *below) for p in one.params for name in p.opts}
            flags = re.findall(r"(?<![\w-])--[a-z-]+", " ".join(words))
            wrong += [line for flag in flags if flag not in {*known, "--help"}]
        elif words[0] not in (
            "help",
            "adr",
            "greet",
            "about",
        ):  # An alias, and the examples' verbs.
            wrong.append(line)
    assert wrong == []


def test_the_reference_is_current():
    generated = runpy.run_path(str(ROOT / "docs/generate/reference.py"))["page"]()
    assert text("docs/reference.md") == generated, "run: python3 dev.py docs"


def test_the_readme_leads_to_every_page():
    pages = [f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")]
    assert [page for page in pages if f"]({page})" not in text("README.md")] == []


def test_the_architecture_page_names_real_files_and_every_folder():
    named = set(re.findall(r"`([\w/]+(?:\.py|/))`", text("docs/architecture.md")))
    tops = ("recall", "cli", "compiler", "adapters", "eval")
    sources = [path for top in tops for path in (ROOT / top).rglob("*.py")]
    real = {f"{path.as_posix()}" for path in sources} | {f"{p.parent.as_posix()}/" for p in sources}
    real |= {f"/{top}/" for top in (*tops, "tests")} | {"/recall_cli/commands/VERB.py"}
    assert {name for name in named if not any(p.endswith(f"/{name}") for p in real)} == set()
    rooms = {p.parent.name for p in sources if p.parent.parent.name.startswith("recall")}
    assert {room for room in rooms if not any(f"{room}/" in name for name in named)} == set()
