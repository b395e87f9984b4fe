"""Words that carry no subject. Search loads this on every call, so it imports nothing."""

STOPWORDS = frozenset(
    """a about an and any are as at be been but by can could did do does for from had has have he
    her him his how i if in into is it its me my of on or our s she should so t than that the their
    them then there these they this those to us was we were what when where which who whom why will
    with would you your""".split()
)
"""Left out of a search query. A change here changes the ranking."""

DETERMINERS = frozenset("a an the all every each any your".split())

FILLER = frozenset("a an the always must should shall do does please we you can will".split())
"""Two statements that differ only in these words say the same."""

NOT_IN_NAMES = DETERMINERS | frozenset(
    """also always and as at be been by do does for from i in into it its just my of on only or our
    please that their them these this those through to us via we with you""".split()
)
"""Left out of a claim's id, subject and relation."""

NOT_TOPICS = FILLER | frozenset(
    """all and are as at be by default for has have in is it listen need of on only our prefer
    require run set to use version with""".split()
)
"""Left out when lint looks for sentences on a claim's topic."""

NOT_COMMANDS = DETERMINERS | frozenset(
    "and changes for in is it no not or sense sure that them this to use with".split()
)
"""After `make` or `yarn`, one of these is prose ("make sure"), not a target or a script."""
