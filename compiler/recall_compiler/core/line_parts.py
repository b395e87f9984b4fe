"""The fixed words in a rule's line. The hooks look for them, so this module imports nothing."""

NEGATIONS = {"must_not": "Must not: ", "should_not": "Should not: "}
WHY, SCOPE = " (why: ", " (applies to "


def pointer(title: str, claim_id: str) -> str:
    """A title that only names its rule, in words that cannot be taken for an order."""
    return f'On "{title}": see `recall show {claim_id}`'
