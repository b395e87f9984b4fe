"""Past each limit comes a refusal that names it, under the caps on memory and CPU time."""

import os
import re

import pytest

from recall import limits, search
from recall.errors import BadQuery, Refused
from recall.git import repo as repos
from recall.index import claim_rows
from recall.vault import frontmatter
from recall_cli import app
from support import ROOT, snapshot

HUGE = 8 * 1024**3
ENDLESS = "/dev/zero"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
LONG_TEXT = f"a: &a {'x' * 100_000}\npaths: [{'*a,' * 10_000}]\n"
DEEP = "a: " + "[\n " * 50_000 + "\n"


def names(run, limit):
    return f"{limit:,} " in run.text


def test_the_docs_state_each_limit():
    units = {"KiB": 1024, "MiB": 1024**2, "GiB": 1024**3}
    page = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\|[^|]+\| ([\d,]+) (\w+) \|[^|]+\| `(\w+)` \|$", page)
    stated = {name: int(n.replace(",", "")) * units.get(unit, 1) for n, unit, name in rows}
    assert stated == {k: v for k, v in vars(limits).items() if k[0] != "_" and type(v) is int}


@pytest.mark.parametrize(
    ("name", "call", "code", "limit"),
    [
        (".recall/facts/pref-big.md", "check", 1, limits.CLAIM_BYTES),
        (".recall/facts/pref-big.md", "compile", 0, limits.CLAIM_BYTES),
        (".recall/config.toml", "compile", 65, limits.SETTINGS_BYTES),
        (".recall/commands/own.toml", "command list", None, limits.SETTINGS_BYTES),
        (".recall/commands/own.sh", "trust --show", 65, limits.FILE_BYTES),
        ("../home/.recall/inbox/claude/note.md", "normalize", None, limits.CAPTURE_BYTES),
        ("docs/big.md", "search pnpm", 0, limits.DOCUMENT_BYTES),
        ("AGENTS.md", "compile", 65, limits.INSTRUCTION_BYTES),
        ("AGENTS.md", "import AGENTS.md", 65, limits.IMPORT_BYTES),
        ("docs/recall-eval.jsonl", "eval", 8, limits.GOLDEN_BYTES),
        ("chat.json", "promote chat.json", 65, limits.TRANSCRIPT_BYTES),
        ("api.yaml", "generate cli api.yaml --out api.py", 65, limits.FILE_BYTES),
    ],
)
def test_a_huge_file_is_refused_unread(box, capped, name, call, code, limit):
    box.claim(capped.rule, "Use pnpm.", modality="must")
    os.truncate(box.write(name, ""), HUGE)
    run = capped(*call.split())
    assert (code in (None, run.code), names(run, limit), os.path.basename(name) in run.text) == (
        True,
    ) * 3, run
    assert (box.repo / name).stat().st_size == HUGE


def test_no_verb_loads_a_huge_file(box, capped, thorough):
    box.claim(capped.rule, "Use pnpm: `pnpm run build`.", modality="must")
    box.commit()
    for name in (
        "CLAUDE.local.md web/AGENTS.md README.md package.json Makefile .cursorrules .aider.conf.yml"
        " .claude/settings.json .gemini/settings.json .codex/config.toml .claude/rules/a.md"
        " .recall/.state/compiled.json .recall/compiled-targets.txt .recall/installed/kit.json"
        " .recall/plugins/kit/plugin.toml .recall/inbox/claude/note.md docs/recall-eval.jsonl"
    ).split():
        os.truncate(box.write(name, ""), HUGE)
    runs = {run.args[0]: run for run in capped.every_verb(few=not thorough)}
    assert capped.rule in runs["why"].text


@pytest.mark.parametrize(
    ("call", "code", "limit"),
    [
        ("hook --agent claude", 0, limits.HOOK_INPUT_BYTES),
        ("secret set NAME", 65, limits.SECRET_BYTES),
        ("task add claude", 65, limits.PROMPT_BYTES),
        ("command create own -", 65, limits.FILE_BYTES),
    ],
)
def test_endless_input_is_refused(capped, call, code, limit):
    run = capped(*call.split(), stdin=ENDLESS)
    assert (run.code, names(run, limit)) == (code, True), run


@pytest.mark.parametrize(
    ("call", "code", "limit"),
    [
        ("search", 4, limits.QUERY_CHARACTERS),
        ("why", 4, limits.QUERY_CHARACTERS),
        ("eval add --expect README.md", 4, limits.QUERY_CHARACTERS),
        ("remember", 65, limits.STATEMENT_CHARACTERS),
        ("remember Never --deny-text", 65, limits.GUARD_CHARACTERS),
    ],
)
def test_long_text_is_refused(box, capped, call, code, limit):
    box.write("README.md", "We use pnpm.\n")
    before = snapshot(box.repo)
    run = capped(*call.split(), ("pnpm " * limit)[:limit] + "x")
    assert (run.code, names(run, limit), snapshot(box.repo)) == (code, True, before), run


def test_a_long_command_is_let_through_with_a_warning(capped):
    command = "a;" * limits.COMMAND_CHARACTERS
    run = capped.hook(
        {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
    )
    assert names(run, limits.COMMAND_CHARACTERS)


@pytest.mark.parametrize("unit", [" ", "[", "`", "-", "\n", "@a ", "<!--", "Never go. "])
def test_dense_text_within_the_limits_stalls_nothing(box, capped, thorough, unit):
    """A pattern that backtracks runs into the cap on these."""
    run = unit * ((60_000 if thorough or unit in " `" else 3000) // len(unit))
    box.claim(
        capped.rule, f"Use pnpm {run}x", modality="must", title="a b" + run.replace("\n", " ") + "x"
    )
    box.claim("pref-dense", f"{run}x is in use", modality="must")
    box.write("CLAUDE.md", f"- Use pnpm {run}x\n\n@a.md {run}x\n")
    box.write("GEMINI.md", f"<!-- recall:begin{run}x -->\n<!-- recall:end -->\n")
    capped.hook({"hook_event_name": "SessionStart"})
    (box.repo / "GEMINI.md").unlink()
    calls = ["compile", "lint", "import --dry-run", "why pnpm", "search pnpm", "remember Use yarn"]
    for call in calls if thorough else calls[:2]:
        capped(*call.split())


def test_a_query_may_be_as_long_as_the_limit(box):
    box.write("README.md", "We use pnpm.\n")
    query = "pnpm".ljust(limits.QUERY_CHARACTERS)
    assert search.search(repos.require(), query).hits
    with pytest.raises(BadQuery):
        search.search(repos.require(), query + " ")


@pytest.mark.parametrize(
    ("head", "limit"),
    [
        (DEEP, limits.CLAIM_DEPTH),
        (LONG_TEXT, limits.CLAIM_BYTES),
        ("".join(f"k{n}: 1\n" for n in range(20_000)), limits.CLAIM_FIELDS),
    ],
    ids=["nesting", "aliases", "fields"],
)
def test_a_claims_yaml_is_bounded(box, capped, head, limit):
    box.write(".recall/facts/pref-big.md", f"---\n{head}---\n\nUse pnpm.\n")
    run = capped("check")
    assert (run.code, names(run, limit), "pref-big.md:" in run.text) == (1, True, True), run


def test_a_claims_nested_aliases_are_never_expanded():
    assert frontmatter.parse(f"---\n{LAUGHS}---\n", "a.md").fields["a60"] is None


@pytest.mark.parametrize(
    ("text", "limit"),
    [(DEEP, limits.DEPTH), (LAUGHS, limits.ALIASED), (LONG_TEXT, limits.ALIASED)],
    ids=["nesting", "aliases", "text"],
)
def test_other_yaml_is_bounded(box, capped, text, limit):
    box.write("api.yaml", text)
    run = capped("generate", "cli", "api.yaml", "--out", "api.py")
    assert (run.code, names(run, limit)) == (65, True), run
    box.write(".aider.conf.yml", text + "read: *a60\n")
    assert "Aider" in capped("doctor", "aider").text


@pytest.mark.parametrize("line", ["{key} = 1", "[{key}]", "x = {{ {key} = 1 }}"])
def test_a_toml_key_is_bounded(box, capped, line):
    key = "targets" + '.a . "b"' * 30_000
    box.write(".recall/config.toml", f"# path\n{line.format(key=key)} \nk = 'path'\n")
    run = capped("compile")
    assert (run.code, names(run, limits.DEPTH), "config.toml:2" in run.text) == (65, True, True)
    capped.hook({"hook_event_name": "SessionStart"})


def test_a_full_layer_takes_no_more(box, monkeypatch):
    monkeypatch.setattr(limits, "CLAIMS", 2)
    for text in ("Use pnpm", "Indent with tabs", "Use pnpm"):
        assert app.run(["remember", text]) == 0
    before = snapshot(box.repo)
    with pytest.raises(Refused, match="at most 2 claims"):
        app.run(["remember", "Sign each tag"])
    assert (len(claim_rows.load(repos.require()).claims), snapshot(box.repo)) == (2, before)


def test_too_many_claims_are_refused_and_lift_no_guard(box, capped, thorough):
    box.claim(
        "pref-guard",
        "Never run npm ci.",
        folder=box.global_facts,
        modality="must",
        deny_commands='["npm ci"]',
    )
    box.claim(capped.rule, "Use pnpm.", modality="must")
    assert capped("compile").code == 0
    blocks = box.read("AGENTS.md")
    for number in range(limits.CLAIMS):
        if number % 10_000 == 0:  # A file system bounds the links to one file.
            first = box.write(f".recall/facts/{number}.md", "")
        else:
            os.link(first, f".recall/facts/{number}.md")
    calls = [("compile", 0), ("remember Sign each tag", 65), ("check", 1), ("search npm", 0)]
    for call, code in calls if thorough else calls[:1]:
        run = capped(*call.split())
        assert (run.code, names(run, limits.CLAIMS)) == (code, True), run
    assert box.read("AGENTS.md") == blocks
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash"}
    assert '"deny"' in capped.hook(event | {"tool_input": {"command": "npm ci"}}).text
