"""What we read from a statement's words."""

from itertools import product

import pytest

from recall.english import wording
from recall.vault import conflicts
from recall.vault.claim import Claim
from recall.vault.naming import suggest
from recall_compiler.core.wording_v1 import forbids


@pytest.mark.parametrize(
    ("statement", "modality"),
    [
        ("Use pnpm", "should"),
        ("Always run the tests", "must"),
        ("Commits must be signed", "must"),
        ("Use pnpm, never npm", "must"),
        ("Never edit gen/", "must_not"),
        ("Don’t edit gen/", "must_not"),
        ("Secrets must not be logged", "must_not"),
        ("Avoid default exports", "should_not"),
        ("Pass `--color never` in CI", "should"),
        ("Nevertheless keep mustard", "should"),
        ("Write functions that never throw", "must"),
        ("Try not to repeat yourself", "should"),
    ],
)
def test_the_modality_comes_from_the_wording(statement, modality):
    assert wording.modality(statement) == modality


@pytest.mark.parametrize(
    ("statement", "naming"),
    [
        ("Use pnpm, never npm", ("pnpm", "use", "use-pnpm")),
        ("The dev server runs on port 8080", ("dev-server", "port", "dev-server-port")),
        ("Never edit gen/", ("gen", "edit", "never-edit-gen")),
        ("Keep answers short", ("answers-short", "keep", "keep-answers-short")),
        ("Évite le café", ("le-café", "évite", "evite-le-cafe")),
    ],
)
def test_names(statement, naming):
    assert suggest(statement, []) == naming


def test_a_name_reuses_the_vocabulary():
    known = [Claim("a", "", subject="Dev Server", relation="port")]
    assert suggest("Open port 9000 for the local dev-server", known)[:2] == (
        "Dev Server",
        "port",
    )


@pytest.mark.parametrize("statement", ["数据库用主键", "!!!", "1 2", "the"])
def test_every_statement_gets_a_name(statement):
    naming = suggest(statement, [])
    assert all(naming)
    assert naming.slug.isascii()


def verdicts(first, second, **fields):
    old, new = Claim("a", first), Claim("b", second, **fields)
    found = [pair.sure for pair in conflicts.probable(new, [old])]
    assert found == [pair.sure for pair in conflicts.probable_pairs([old, new])]
    return found


@pytest.mark.parametrize(
    ("first", "second", "sure"),
    [
        ("The dev server runs on port 8000", "The dev server runs on port 8080.", True),
        ("Use Node 20", "use node 22", True),
        ("Always use tabs", "Never use tabs", True),
        ("Squash commits", "Do not squash commits", True),
        ("The API is versioned", "The API isn't versioned", True),
        ("Use pnpm, never npm", "Use npm, never pnpm", True),
        ("Enable telemetry", "Disable telemetry", True),
        ("Never start more than 4 workers", "Never start more than 8 workers", True),
        ("Indent with tabs", "Indent with spaces", False),
        ("Logs go to `/var/log`", "Logs go to `/tmp/log`", False),
    ],
)
def test_a_changed_value_or_negation_is_a_probable_conflict(first, second, sure):
    assert verdicts(first, second) == [sure]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Never edit gen/", "Never edit dist/"),
        ("Use pnpm, never npm", "Use pnpm, never yarn"),
        ("Run tests before a commit", "Run ruff before a commit"),
        ("The API runs on port 8000", "The web app runs on port 3000"),
        ("The API runs on port 8000", "The proxy runs on port 8000"),
        ("Use tabs", "Always use tabs"),
    ],
)
def test_other_likenesses_are_not(first, second):
    assert verdicts(first, second) == []


def test_a_forbidding_modality_is_a_negation():
    assert verdicts("Edit gen/", "Edit gen/", modality="must_not") == [True]
    assert verdicts("Never edit gen/", "Edit gen/", modality="must_not") == []


def test_rules_for_different_paths_do_not_conflict():
    old = Claim("a", "Indent by 2", paths=("web/**",))
    assert conflicts.probable(Claim("b", "Indent by 4", paths=("api/**",)), [old]) == []


def test_an_inferred_modality_never_makes_the_compiler_negate_a_statement():
    openings = ["", "Please ", "We ", "You ", "Secrets ", "Use the ", "Check that secrets ", "**"]
    openings += ["Write functions which ", "When on main ", "Rule: ", "Build and ", 'Set it to "']
    openings += ["Make sure you ", "Try ", "Run (", "Code/", "If so, ", "The so-called ", "A — "]
    negations = ["never", "must not", "should not", "should never", "don't", "do not", "no"]
    negations += ["avoid", "not to", "mustn't", "shouldn't", "**never**", "must **not**", "No"]
    negative = 0
    for opening, negation, end in product(openings, negations, [" throw", '" now', "-op", "."]):
        statement = opening + negation + end
        if wording.modality(statement).endswith("_not"):
            negative += 1
            assert forbids(statement), statement
    assert negative > 50
