"""Words that carry no subject. Search loads this on every call, so it stays small."""

STOPWORDS = frozenset(
    """a about an and any are as at be been but by can could did do does for from had has have he
    her him his how i if in into is it its me my of on or our s she should so t than that the their
    them then there these they this those to us was we were what when where which who whom why will
    with would you your""".split()
)
