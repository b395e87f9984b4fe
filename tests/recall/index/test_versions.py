"""A page and its older versions."""

import pytest

CURRENT = (
    "# Deploying\n\nRun the release script, and then watch the rollout on the cluster board.\n"
)
OLDER = "# Deploying\n\nRun the rollout script. Watch the rollout, and retry a stuck rollout.\n"


@pytest.mark.parametrize(
    "older",
    [
        "docs/v2/deploy.md",
        "archive/deploy.md",
        "docs/_archived/2021/shipping.md",
        "versioned_docs/version-1.4/deploy.mdx",
        "docs/1.x/deploy.md",
    ],
)
def test_the_current_page_ranks_above_an_older_one(box, find, older):
    box.write("docs/deploy.md", CURRENT)
    box.write(older, OLDER)
    assert find("stuck rollout") == find("rollout", sections=True) == ["docs/deploy.md", older]
    assert find("stuck") == [older]


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("in v2", "docs/v2"),
        ("version 2", "docs/v2"),
        ("2.x", "docs/v2"),
        ("archived", "archive"),
        ("2 times", "docs"),
        ("v7", "docs"),
    ],
)
def test_a_query_that_names_a_version_gets_it(box, find, words, first):
    box.write("docs/deploy.md", CURRENT)
    box.write("docs/v2/deploy.md", OLDER)
    box.write("archive/deploy.md", OLDER)
    assert find(f"rollout {words}")[0] == find(f"watch script {words}")[0] == f"{first}/deploy.md"


def test_a_word_of_the_page_names_no_version(box, find):
    box.write("docs/deploy.md", f"{CURRENT}Archive the logs.\n")
    box.write("archive/deploy.md", f"{OLDER}Archive the logs.\n")
    assert find("archive rollout logs")[0] == "docs/deploy.md"


def test_the_highest_number_is_current_where_every_page_has_one(box, find):
    box.write("docs/v9/deploy.md", OLDER)
    box.write("docs/v10/deploy.md", CURRENT)
    assert find("rollout")[0] == "docs/v10/deploy.md"


def test_a_namesake_on_another_subject_is_no_version(box, find):
    box.write("docs/README.md", "# Colours\n\nPick a palette before any rollout of new themes.\n")
    box.write("archive/README.md", OLDER)
    assert find("stuck rollout") == ["archive/README.md", "docs/README.md"]


def test_many_versions_do_not_crowd_out_the_current_page(box, find):
    box.write("docs/deploy.md", CURRENT)
    for number in range(120):
        box.write(f"docs/v1.{number}/deploy.md", OLDER)
    found = find("rollout")
    assert (found[0], len(set(found))) == ("docs/deploy.md", 8)
