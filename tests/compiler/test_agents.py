"""Agents as targets: each gets each rule once, with its scope."""

import os
import shutil

import pytest
import yaml

from recall.git import repo as repos
from recall_adapters import agents, loading
from recall_workflows.compile import project_files
from recall_workflows.install import add_target
from support import ROOT, program, snapshot

USUAL = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"]
GUESTS = ["aider", "cursor", "copilot", "windsurf", "cline", "opencode", "droid"]


@pytest.fixture(autouse=True)
def rules(box):
    box.claim("pref-pnpm", "Use pnpm", modality="must")
    box.claim("pref-types", "Annotate it", modality="should", paths='["src/**/*.{ts,tsx}"]')


def choose(box, names):
    box.write(".recall/config.toml", f"targets = {names!r}\n")


def compiled(box):
    """Compile in this process, and return the warnings' codes."""
    findings = project_files.run(repos.require())[1]
    assert not project_files.preview(repos.require()).changes
    return [finding.code for finding in findings]


def received(box, name):
    """All that the agent loads, at the start or with a matching file."""
    files = loading.load(agents.get(name), str(box.repo), str(box.repo))
    return "\n".join(file.text for file in files)


def generated(box):
    return {name for name in snapshot(box.repo) if not name.startswith(".recall/")}


def scoped_file(box, pattern):
    (path,) = box.repo.glob(pattern)
    return path


@pytest.mark.parametrize("own", [[], USUAL, ["AGENTS.md"], ["CLAUDE.md"]])
@pytest.mark.parametrize(
    "names",
    [
        *([guest] for guest in GUESTS),
        *(["claude", guest] for guest in GUESTS),
        *(["claude", "codex", "gemini", guest] for guest in GUESTS),
        ["claude", "gemini", "copilot"],
        ["cursor", "copilot", "windsurf", "cline"],
        ["claude", "codex", "gemini", *GUESTS],
    ],
    ids="+".join,
)
def test_each_agent_gets_each_rule_once(box, names, own):
    for name in own:
        box.write(name, f"Mine, in {name}\n")
    before = snapshot(box.repo)
    choose(box, chosen := names)
    if "claude-skipped" in compiled(box):
        # Writing a CLAUDE.md would hide the user's AGENTS.md, which is no target.
        assert own == ["AGENTS.md"]
        assert not {"codex", "aider", "opencode"} & {*names}
        names = [name for name in names if name != "claude"]
    for name in names:
        text = received(box, name)
        counts = [text.count(rule) for rule in ("- Use pnpm\n", "- Annotate it (applies to `src/")]
        # Copilot's command line also reads Claude's rule files, and repeats what CLAUDE.md imports.
        if name == "copilot" and chosen == ["claude", "copilot"]:
            assert counts == [1, 2]
        elif name == "copilot" and {"claude", "codex"} <= {*names} and "CLAUDE.md" in own:
            assert counts == [2, 2]
        else:
            assert counts == [1, 1], name
    choose(box, [])
    compiled(box)
    assert {name: snapshot(box.repo)[name] for name in generated(box)} == {
        name: before[name] for name in own
    }


@pytest.mark.parametrize(
    ("name", "pattern", "header"),
    [
        ("claude", ".claude/rules/*.md", 'paths:\n  - "src/**/*.ts"\n  - "src/**/*.tsx"'),
        ("cline", ".clinerules/recall-*.md", 'paths:\n  - "src/**/*.ts"\n  - "src/**/*.tsx"'),
        ("cursor", ".cursor/rules/recall-*.mdc",
         "globs: src/**/*.ts,src/**/*.tsx\nalwaysApply: false"),
        ("copilot", ".github/instructions/*.instructions.md",
         'applyTo: "src/**/*.ts,src/**/*.tsx"'),
        ("windsurf", ".windsurf/rules/recall-*.md",
         'trigger: glob\nglobs: "src/**/*.ts,src/**/*.tsx"'),
    ],
)  # fmt: skip
def test_a_scoped_rule_gets_the_agents_own_scoping_and_its_file_goes_with_it(
    box, name, pattern, header
):
    choose(box, [name])
    assert compiled(box) == []
    text = scoped_file(box, pattern).read_text()
    assert text.startswith(f"---\n{header}\n---\n")
    assert "- Annotate it" in text
    assert "Annotate" not in box.read(agents.get(name).project_file)
    for claim in box.repo.glob(".recall/facts/*.md"):
        claim.unlink()
    assert compiled(box) == []
    assert {path.name for path in box.repo.iterdir()} == {".git", ".recall"}


def test_a_scoped_file_with_the_users_text_in_it_loses_only_the_block(box):
    compiled(box)
    path = scoped_file(box, ".claude/rules/*.md")
    path.write_text(path.read_text() + "\nMine\n")
    (box.repo / ".recall/facts/pref-types.md").unlink()
    compiled(box)
    assert path.read_text().endswith('tsx"\n---\n\nMine\n')


def test_a_broken_claim_keeps_its_scoped_file(box):
    compiled(box)
    box.write(".recall/facts/pref-types.md", "")
    compiled(box)
    assert "- Annotate it" in scoped_file(box, ".claude/rules/*.md").read_text()


@pytest.mark.parametrize(
    "files",
    [
        {".gitignore": ".claude/\n"},
        {"AGENTS.md": "Mine"},
        {"CLAUDE.md": "@AGENTS.md"},
        {"GEMINI.md": "@CLAUDE.md"},
    ],
)
def test_claude_gets_a_stated_scope_where_its_own_would_double_or_lose_the_rule(box, files):
    for name, text in files.items():
        box.write(name, text)
    compiled(box)
    assert not (box.repo / ".claude").exists()
    assert received(box, "claude").count("- Annotate it (applies to") == 1


def test_with_only_scoped_rules_claude_does_not_fall_back_on_agents_md(box):
    (box.repo / ".recall/facts/pref-pnpm.md").unlink()
    compiled(box)
    assert received(box, "claude").count("- Annotate it") == 1


def test_check_covers_scoped_files_on_disk_and_staged(box):
    box.recall("compile")
    box.git("add", ".recall", *USUAL)
    box.recall("check")
    assert ".claude/rules/recall-src-ts-tsx-" in box.recall("check", "--staged", code=1).out
    box.commit()
    box.recall("check", "--staged")
    path = scoped_file(box, ".claude/rules/*.md")
    path.write_text(path.read_text().replace('"src/**/*.tsx"', '"lib/**"'))
    assert "frontmatter lacks" in box.recall("check", code=1).out
    box.git("rm", "-q", ".recall/facts/pref-types.md")
    box.recall("compile")
    box.git("add", *USUAL)
    assert path.name in box.recall("check", "--staged", code=1).out


def test_a_file_named_in_targets_gets_its_frontmatter_and_every_rule(box):
    choose(box, [".cursor/rules/recall.mdc"])
    compiled(box)
    assert generated(box) == {".cursor/rules/recall.mdc"}
    text = box.read(".cursor/rules/recall.mdc")
    assert text.startswith("---\nalwaysApply: true\n---\n")
    assert "- Annotate it (applies to" in text


def test_any_dropped_file_loses_its_block_in_a_fresh_clone(box):
    choose(box, ["AGENTS.md", "docs/conventions.md"])
    compiled(box)
    shutil.rmtree(box.repo / ".recall/.state")
    choose(box, ["AGENTS.md"])
    compiled(box)
    assert generated(box) == {"AGENTS.md"}
    assert not (box.repo / ".recall/compiled-targets.txt").exists()


def test_aiders_own_settings_are_never_edited(box):
    choose(box, ["aider"])
    compiled(box)
    assert yaml.safe_load(box.read(".aider.conf.yml")) == {"read": ["AGENTS.md"]}
    box.write(".aider.conf.yml", "model: x\n")
    assert compiled(box) == ["not-loaded"]
    box.write(".aider.conf.yml", "model: x\nread:\n  - AGENTS.md\n")
    assert compiled(box) == []
    choose(box, [])
    compiled(box)
    assert generated(box) == {".aider.conf.yml"}


def test_a_file_where_clines_folder_should_be_is_named(box):
    box.write(".clinerules", "Mine\n")
    box.commit()
    choose(box, ["cline"])
    assert compiled(box) == ["not-a-folder"]


def test_a_misspelt_agent_is_refused_with_the_right_name(box):
    choose(box, ["cursr"])
    assert "did you mean `cursor`" in box.recall("compile", code=65).err


def test_prettier_changes_no_generated_file(box):
    prettier, node = program("prettier"), program("node")
    box.claim("pref-web", "Use *it*", modality="must", paths='["a_b/**"]', topics="[c_d]")
    choose(box, ["claude", "cursor", "copilot", "windsurf", "cline", "obsidian"])
    compiled(box)
    before = snapshot(box.repo)
    names = [name for name in before if name.endswith(".md") and "/facts/" not in name]
    path = os.pathsep.join([os.path.dirname(node), box.env["PATH"]])
    assert "INDEX.md" in box.run(prettier, "--write", *names, env={"PATH": path}).out
    assert snapshot(box.repo) == before


NEW_AGENT = """
from recall.instructions.agent import Agent, Reading

AGENT = Agent(
    name="novel",
    title="Novel",
    project_file=".novel/rules/recall.md",
    project_header="---\\nload: always\\n---\\n",
    reading=Reading(project=(("AGENTS.md",), (".novel/rules/*.md",))),
    scoped_file=".novel/rules/recall-{}.md",
    scoped_header='---\\nmatch: "{commas}"\\n---\\n',
)
"""


def test_adding_an_agent_is_one_record(box):
    package = box.root / "plugged/recall_adapters"
    shutil.copytree(ROOT / "adapters/recall_adapters", package)
    (package / "agents/novel.py").write_text(NEW_AGENT)
    env = {"PYTHONPATH": str(package.parent)}
    choose(box, ["novel"])
    box.recall("compile", code=65)
    box.recall("compile", env=env)
    assert box.read(".novel/rules/recall.md").startswith("---\nload: always\n---\n")
    assert 'match: "src/**/*.ts,' in scoped_file(box, ".novel/rules/recall-*").read_text()
    choose(box, ["novel", "codex"])
    box.recall("check", env=env, code=1)
    box.recall("compile", env=env)
    assert generated(box) == {"AGENTS.md"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", 'targets = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "cursor"]\n'),
        ("[budget]\r\n",
         'targets = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "cursor"]\r\n[budget]\r\n'),
        ("targets = [] # none\n", 'targets = ["cursor"] # none\n'),
        ('targets = ["a[1]/AGENTS.md"]', 'targets = ["a[1]/AGENTS.md", "cursor"]'),
        ('targets = [\n  "codex",\n]\n', 'targets = [\n  "codex",\n  "cursor",\n]\n'),
        ('targets = [\r\n  "codex" # ours\r\n]\r\n',
         'targets = [\r\n  "codex", # ours\r\n  "cursor"\r\n]\r\n'),
    ],
)  # fmt: skip
def test_connecting_an_agent_adds_it_to_targets_and_keeps_the_rest(box, before, after):
    box.write(".recall/config.toml", before)
    repo, cursor = repos.require(), agents.get("cursor")
    assert add_target.target_edits(repo, [cursor])["cursor"].new.decode() == after
    box.write(".recall/config.toml", after)
    assert add_target.target_edits(repo, [cursor]) == {}


def test_an_agent_whose_file_is_a_target_needs_no_entry(box):
    for name in ("claude", "codex", "gemini", "opencode"):
        assert add_target.target_edits(repos.require(), [agents.get(name)]) == {}
