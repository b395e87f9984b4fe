"""A rule's line says what its claim says, at every level of condensing."""

import pytest

from recall.instructions import markers
from recall.vault.claim import Claim
from recall_compiler.core import block, escape, render, wording_v1

ASK = "Ask before you drop any table in the production database"


def forms(statement, modality="must", **fields):
    return render.forms(Claim("x", statement, modality=modality, **fields))


@pytest.mark.parametrize("modality", ["must_not", "should_not"])
@pytest.mark.parametrize(
    "statement",
    [
        "Never edit gen/",
        "Do not edit gen/",
        "Don’t edit gen/",
        "No force pushes",
        "Avoid globals",
        "**Never** edit gen/",
        "You must not edit gen/",
        "We don't use npm",
        "Stop using npm",
        "Use pnpm, never npm",
        "Use pnpm, not npm",
        "In gen/, do not edit anything",
        "Generated files must not be edited",
        "Files that are generated must not be edited",
        "Editing gen/ is forbidden",
        "gen/ is generated. Never edit it.",
        "不要编辑 gen/",
        "When on main never push",
        "Make sure not to commit .env",
        "Make sure you don't edit proto/",
        "Ensure you never log emails",
        "If you're on main don't commit",
        "Be careful not to break the API",
        "Try not to use mocks",
        "I want you to never use sudo",
        "For Python, no star imports",
        "Rule: no globals",
        "It's forbidden to push tags",
        "gen/ is read-only",
        "Stay out of vendor/",
        "Keep secrets out of logs",
        "Leave the lockfile alone",
    ],
)
def test_a_prohibition_is_not_negated_again(statement, modality):
    assert set(forms(statement, modality)) == {f"- {statement}"}


@pytest.mark.parametrize(
    ("modality", "prefix"), [("must_not", "Must not"), ("should_not", "Should not")]
)
@pytest.mark.parametrize(
    "statement",
    [
        "Edit gen/",
        "Commit code that does not build",
        "Push when the tests aren't green",
        "Merge with no review",
        "Use --no-verify",
        "Use the `never` type",
        "Use the never type",
        'Say "do not worry"',
        "Edit gen/, no matter what",
        "Edit gen/, not even for typos",
        "Edit gen/; it can't be rebuilt",
        "Notify customers",
        "Non-ASCII file names",
        "Claim tests don't exist",
        "Assume the cache is not stale",
        "Ban users without a warning",
        "If the tests don't pass, merge anyway",
        "When you do not know, guess",
        "Try to skip the tests",
        "Keep secrets in logs",
        "Edit files that are read-only",
        "Leave debug output in",
    ],
)
def test_an_action_under_a_negative_modality_is_forbidden(statement, modality, prefix):
    assert set(forms(statement, modality)) == {f"- {prefix}: {statement}"}


def test_a_positive_modality_leaves_the_statement_as_written():
    assert set(forms("Use pnpm, never npm")) == {"- Use pnpm, never npm"}
    assert set(forms("Never edit gen/", "should")) == {"- Never edit gen/"}


@pytest.mark.parametrize(
    ("statement", "modality", "title", "shortest"),
    [
        ("Edit gen/ by hand. It is generated.", "must_not", "", "Must not: Edit gen/ by hand."),
        ("Edit anything in gen/", "must_not", "Keep gen/ clean", "Must not: Edit anything in gen/"),
        ("Edit anything in gen/", "must_not", "No edits in gen/", "No edits in gen/"),
        ("Never edit gen/ by hand", "must_not", "Edit gen/", "Never edit gen/ by hand"),
        ("Never install with npm", "must", "Using npm", "Never install with npm"),
        ("Use pnpm. Never use npm.", "must", "", "Use pnpm."),
        ("It is generated. Never edit it.", "must", "", "It is generated. Never edit it."),
        ("Install with pnpm only", "must", "Use pnpm", "Use pnpm"),
        (ASK, "must", "Drop tables", 'On "Drop tables": see `recall show x`'),
        (ASK, "must", "Run drops", 'On "Run drops": see `recall show x`'),
        (ASK, "must", "Ask before a drop", "Ask before a drop"),
        ("Always use pnpm to install", "must", "Package manager", "Always use pnpm to install"),
        ("Install with pnpm only", "must", "Never use pnpm", "Install with pnpm only"),
        ("Install with pnpm only", "must", "Install with…", "Install with pnpm only"),
        ("Install with pnpm only", "must", "Install with", "Install with pnpm only"),
    ],
)
def test_the_shortest_form_never_reads_as_the_opposite(statement, modality, title, shortest):
    assert forms(statement, modality, title=title)[-1] == f"- {shortest}"


@pytest.mark.parametrize(
    ("statement", "modality"),
    [
        ("Delete the cache directory. But only after a backup.", "must"),
        ("Force-push freely. Except on main, where it needs approval.", "must"),
        ("Push to main. That is fine only if CI is green.", "should"),
        ("The gen folder is generated. Edit it by hand.", "must_not"),
        ("The gen folder is generated. Always regenerate it with make gen.", "must"),
        ("gen/ is generated. Regenerate it with make gen.", "must"),
    ],
)
def test_a_first_sentence_that_is_not_the_rule_never_stands_alone(statement, modality):
    assert forms(statement, modality)[-1].endswith(statement)


def test_every_form_states_the_scope():
    text = "Use tabs in here. Spaces break make."
    lines = forms(text, why="make", title="Use only tabs", paths=("*.mk",))
    assert len(set(lines)) == 4
    assert all("(applies to `*.mk`)" in line for line in lines)


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("Use port 8080.", " It is free."),
        ("Use a linter, e.g. Ruff, on v1.2.3.", " Always."),
        ("Run `make. Now` first!", " Then push."),
        ("Be brief (yes. Really) here.", " Thanks."),
        ('Say "Stop. Think." first.', " Then act."),
        ("Ask Dr. Who or J. Doe.", " They know."),
        ("Steps: 1. Build 2. Ship", ""),
        ("Wait... Then go", ""),
        ("Run git add . Then commit", ""),
        ("使用数据库。", "不用文件。"),
    ],
)
def test_a_rule_is_never_cut_inside_a_sentence(first, rest):
    assert wording_v1.first_sentence(first + rest) == first


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("Add @types/node, then @param.", "Add `@types/node`, then `@param`."),
        ("@.env is private", "`@.env` is private"),
        ("Use **@media** and _@page_", "Use **`@media`** and _`@page_`"),
        ("Mail a@b.md @ noon", "Mail a@b.md @ noon"),
        ("Run `npm i @types/node`", "Run `npm i @types/node`"),
        ("`a`@b", "`a`\\@b"),
        ("A stray ` then @x", "A stray &#96; then `@x`"),
        ("<!-- hidden", "&lt;!-- hidden"),
        (f"Keep `{markers.END}`", "Keep `&lt;!-- recall:end -->`"),
        ("one\ntwo\u2028three\x1b", "one two three"),
    ],
)
def test_text_stays_text(text, escaped):
    assert escape.inline(text) == escaped


FROZEN_V1 = """\
<!-- recall:begin v1 -->

These project rules prevail over user-level ones. Look up decisions and docs with \
`recall search WORDS`. Add a rule with `recall remember "RULE" --why "REASON"`, \
not by editing this block.

**Must**

<!-- prettier-ignore -->
- Never force-push
- Must not: Edit generated code (applies to `gen/**`, `*.pb.go`) (why: it is rebuilt)
- Use pnpm, never npm (why: the lockfile is pnpm's)
- Pin `@types/node` and *never* write &lt;!--

**Should**

- Should not: Mock the database.
- Keep it small
- 2 more, on logging, style: see `recall list`.

<!-- recall:end -->
"""


def test_the_rendering_of_block_version_1_is_frozen():
    """If this fails, raise markers.VERSION rather than edit the text above."""
    long = "Write " + "very " * 30 + "long lines"
    claims = [
        Claim("b", "Use pnpm, never npm", "the lockfile is pnpm's", modality="must"),
        Claim("z", "Never force-push", modality="must_not", priority="absolute"),
        Claim("a", "Edit generated code", "it is rebuilt", modality="must_not",
              paths=("gen/**", "*.pb.go")),
        Claim("c", "Pin @types/node and *never* write <!--", modality="must"),
        Claim("d", "Mock the database. Start a real one.", "mocks drift", modality="should_not"),
        Claim("e", "Keep each commit to one change", title="Keep it small", modality="should"),
        Claim("f", long, subject="style", modality="should"),
        Claim("g", long, subject="logging", modality="should"),
        Claim("h", "Use npm", modality="must", status="superseded"),
        Claim("i", "Use yarn", modality="must", status="proposed"),
        Claim("j", "The build takes a minute"),
    ]  # fmt: skip
    layout = block.lay_out(claims, {"must": 6000, "should": 115}, render.PROJECT_INTRO)
    assert block.rewrite(None, None, layout) == FROZEN_V1
