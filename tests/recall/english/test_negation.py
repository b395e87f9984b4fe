"""Which words negate or forbid."""

import pytest

from recall.english import negation


@pytest.mark.parametrize(
    ("text", "negates", "rejects"),
    [
        ("never push", True, True),
        ("it won't build", True, True),
        ("npm is banned", False, True),
        ("🚫 npm", False, True),
        ("note the knot, nevertheless", False, False),
    ],
)
def test_a_negation_is_a_whole_word(text, negates, rejects):
    assert (negation.negates(text), negation.rejects(text)) == (negates, rejects)
