"""Probable conflicts that a lead-in, a script or a glob could hide."""

import pytest

from recall.vault import conflicts
from recall.vault.claim import Claim


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("In tests, use the network", "In tests, never use the network"),
        ("Use mocks in tests", "Avoid mocks in tests"),
        ("Use mocks", "Avoid mocks"),
        ("端口是8080", "端口是9090"),
    ],
)
def test_a_conflict_is_found_in_either_order(first, second):
    one, other = Claim("a", first), Claim("b", second)
    assert conflicts.probable(one, [other]) == [(one, other, True)]
    assert conflicts.probable(other, [one]) == [(other, one, True)]


@pytest.mark.parametrize(("glob", "found"), [("src/api/**", 1), ("**", 1), ("srcs/**", 0)])
def test_rules_conflict_where_one_glob_covers_the_other(glob, found):
    old = Claim("a", "The timeout is 5", paths=("src/**",))
    assert len(conflicts.probable(Claim("b", "The timeout is 9", paths=(glob,)), [old])) == found
