"""The shortcut for plain markdown agrees with markdown-it-py wherever it answers."""

import tarfile

from hypothesis import given
from hypothesis import strategies as st

from recall.index import headings, sections
from support import examples

INDENTS = ["", "", "", "", " ", "  ", "   ", "    ", "\t", "> ", "- ", "1. ", "  - "]
TEXTS = [
    *("", "", "", "text", "more text", "# One", "## Two ##", "###\tThree", "#### Four", "#", "#no"),
    *("# a #b", "# \\#", "## #", "```", "```", "````", "```py", "``` `x`", "~~~", "~~~ `x`", "``"),
    *(
        "===",
        "---",
        "-",
        "***",
        "= =",
        "<div>",
        "</div>",
        "<b>x</b>",
        "<x>",
        "<!--",
        "-->",
        "<pre>",
    ),
    *("</pre>", "<!-- x -->", '<a name="x"></a>', "[x]: /url", "[x]:", '"title', "\u00a0", "\x0c"),
]
LINES = st.lists(st.builds(str.__add__, st.sampled_from(INDENTS), st.sampled_from(TEXTS)))


@examples(1500)
@given(LINES)
def test_the_shortcut_never_disagrees(lines):
    assert headings.shortcut(lines) in (None, headings.parsed(lines))


def test_the_shortcut_answers_for_ordinary_files():
    text = "# A\n\n- item\n  ```\n  # no\n  ```\n<!--\n# no\n-->\n\nB\n--\n\n<br>\n\n## C\n"
    assert headings.shortcut(text.split("\n")) == [
        (0, 1, 1, "A"),
        (10, 12, 2, "B"),
        (15, 16, 2, "C"),
    ]


def test_the_parser_gets_the_rest():
    lines = ["- ```", "  # no", "  ```", " # Yes"]
    assert headings.shortcut(lines) is None
    assert headings.markdown(lines) == [(3, 4, 1, "Yes")]


def test_the_shortcut_agrees_on_real_files(shared):
    answered = 0
    with tarfile.open(shared / "data/retrieval/k8s-links.tar.gz") as archive:
        for member in [member for member in archive if member.name.endswith(".md")][::3]:
            lines = sections.lines_of(archive.extractfile(member).read().decode())
            if (found := headings.shortcut(lines)) is not None:
                assert found == headings.parsed(lines), member.name
                answered += 1
    assert answered > 200
