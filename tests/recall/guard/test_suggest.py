"""From a rule's words to a guard."""

import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall import globs
from recall.guard import faults
from recall.guard.suggest import Suggestion, for_claim, suggest
from recall.vault.claim import Claim
from recall.vault.draft import Draft
from support import ROOT


def denies(*commands, **more):
    return Suggestion(deny_commands=commands, **more)


def requires(*commands, before="commit", **more):
    return Suggestion(require_commands=commands, require_before=before, **more)


GUARDED = {
    "Use pnpm, never npm": denies("npm"),
    "Use pnpm (not npm or yarn)": denies("npm", "yarn"),
    "Never use git push --force": denies("git push --force"),
    "Don't force-push to `main`.": denies("git push --force origin main"),
    "Never run risky commands like `git clean` or `rm -rf`.": denies("git clean", "rm -rf"),
    "Do not start it. **Don't run the server** (`make serve`).": denies("make serve"),
    "Never run bare `tox`; use `poetry run tox`.": denies("tox", allow_commands=("poetry run",)),
    "Never run `cargo test`, use `cargo test -p <crate>`": denies(
        "cargo test", allow_commands=("cargo test -p *",)
    ),
    "Ask before running `terraform apply`.": denies("terraform apply", guard_level="ask"),
    "Only push when the user asks.": denies("git push", guard_level="ask"),
    "Don't rebase or push unless told to.": denies("git rebase", "git push", guard_level="ask"),
    "Avoid `sudo`.": denies("sudo", guard_level="warn"),
    "Never commit secrets or `.env` files.": denies("git add .env"),
    "Never edit files in src/gen/": Suggestion(deny_paths=("**/src/gen/",)),
    "`NEWS.md` must not be edited by hand.": Suggestion(deny_paths=("NEWS.md",)),
    "`out/` is built by `make all` — do not edit it.": Suggestion(deny_paths=("out/",)),
    "Run pnpm check before committing": requires("pnpm check"),
    "Before a PR, run `make a` and `make b`.": requires("make a", "make b", before="push"),
    "Never push without running `make test`.": requires("make test", before="push"),
    "Always run `tox` after making changes.": requires("tox", before="stop"),
    "Before you commit:\n\n```sh\njust ci  # all of it\n```": requires("just ci"),
    "If you edit `api/`, run `make gen` before committing.": requires("make gen", paths=("api/",)),
    "When you change `a.sql`, also update `b.md`.": Suggestion(
        require_paths=("b.md",), paths=("a.sql",)
    ),
}
UNGUARDED = [
    "Don't forget to run `npm test`.",
    "Do not skip `npm test`.",
    "Do not skip `validate()`.",
    "Don't remove `git fetch`.",
    "Never run `make deploy` on Fridays.",
    "Never use `db_client` (the full one) in server tests.",
    "Do not run `npm test` and `npm run build` at the same time.",
    "Do not edit `a.ts` without updating `b.ts`.",
    "Do not run `npm publish`, except from CI.",
    "Never use `eval()`. It is fine in scripts.",
    "If tests fail, do not run `git push`.",
    "Never commit without explicit tests.",
    "No `npm install` needed.",
    "No `npm install`, no build step: just open the file.",
    "It does not use `eval()`.",
    "Never use `left join`.",
    "Do not use `--force`.",
    "Use `load_all()` instead of `load_one()`.",
    "Use `toast()` to show errors, never `console.error`.",
    "`tools/` makes the files in `out/`. Do not edit them.",
    "The hook runs `make lint` before each commit.",
    "You don't need to run `make test` before committing.",
    "Run `make a` or `make b` before committing.",
    "Run `pytest <file>` before committing.",
]


@pytest.mark.parametrize("statement", GUARDED)
def test_a_plain_ban_or_order_gives_its_guard(statement):
    assert suggest(statement) == GUARDED[statement]


@pytest.mark.parametrize("statement", UNGUARDED)
def test_a_narrowed_ban_or_a_description_gives_none(statement):
    assert suggest(statement) is None


@pytest.mark.parametrize(
    ("statement", "used", "innocent"),
    [
        ("Never use console.log", "console.log(`a`)", "We ban `console.log()`."),
        ("No `any`.", "let a: any[] = []", "Note: any value will do, in any case"),
        ("Don't use `print()` statements - use `logging`", "print(1)", "pprint(1)"),
        ("Do not add `# noqa`.", "x  #noqa: E1", "no `# noqa` here"),
        ("Do not import `lodash`.", "import a from 'lodash/a'", "import a from 'lodash-es'"),
    ],
)
def test_forbidden_text_is_its_use_and_not_its_mention(statement, used, innocent):
    [pattern] = suggest(statement).deny_text
    assert re.search(pattern, used)
    assert not re.search(pattern, innocent)


def test_the_wording_scopes_a_guard_to_tests_or_away_from_them():
    inside, outside = (
        suggest(f"No `sleep()` {where}.").paths for where in ("in tests", "in production code")
    )
    for name, is_test in {"a/tests/b.py": True, "a.spec.ts": True, "src/latest.py": False}.items():
        assert globs.selects(inside, name) == is_test != globs.selects(outside, name)


def test_an_item_means_what_its_frame_says():
    assert suggest("- Run `make clean`", ["## Rules", "Never:"]) == denies("make clean")
    assert suggest("- Run `make clean`", ["Steps:"]) is None
    assert suggest("- `make test`", ["## Before committing"]) == requires("make test")
    assert suggest("- Never run `make`", ["When releasing:"]) is None
    assert suggest("- Never run `make`", ["## Examples"]) is None


def test_a_claims_modality_is_its_frame_and_a_fact_takes_no_guard():
    assert for_claim(Claim("a", "Use `yarn`", modality="must_not")) == denies("yarn")
    assert for_claim(Claim("a", "Use `yarn`", modality="must")) is None
    assert for_claim(Claim("a", "Never use `yarn`")) is None


def test_a_suggestion_never_widens_a_claims_scope():
    claim = Claim("a", "No `sleep()` in tests", modality="must_not", paths=("web/**",))
    assert for_claim(claim) is None
    assert for_claim(claim._replace(statement="No `sleep()` outside tests")).paths[0] == "web/**"


PIECES = (
    "Never |use |run |edit |`|`a b`|`x/`|`f()`|``` |\n|, |not |before commit|(|)|'|npm |\ue000|*"
)


@given(st.lists(st.sampled_from(PIECES.split("|"))))
def test_any_text_gives_a_sound_guard_or_none(pieces):
    if found := suggest("".join(pieces)):
        assert Draft("a")._replace(**found.stated)
        assert not faults.findings(Claim("a", "b")._replace(**found.stated), None)


def test_real_rules_get_the_right_guards(box, shared):
    data = shared / "data/rules/guards.jsonl"
    result = box.run(sys.executable, "-m", "eval.bench.guards", "--data", str(data), cwd=ROOT)
    assert "Traps that got a guard: 0" in result.out
