"""The order of hits."""

import pytest

from recall import search
from recall.git import repo


def hits(query, **options):
    return search.search(repo.require(), query, **options).hits


def test_a_heading_outranks_a_mention_and_ties_go_by_path(box, find):
    box.write("docs/z.md", "# Spec\n\nIntro.\n\n## Decision\n\nWe chose it.\n")
    for name in "ba":
        box.write(f"docs/{name}.md", "# Handoff\n\nThe decision is pending.\n")
    assert find("decision") == ["docs/z.md", "docs/a.md", "docs/b.md"]


def test_a_file_is_one_hit_unless_sections_are_asked_for(box):
    box.write("docs/widget.md", "# Widget\n\nIntro.\n\n## A\nwidget\n## B\nno\n## C\nwidget\n")
    assert len(hits("widget")) == 1
    assert sorted(hit.line for hit in hits("widget", sections=True)) == [1, 5, 9]


def test_a_file_is_shown_where_the_word_is_or_else_at_its_top(box):
    box.write("docs/widget.md", f"{'intro ' * 50}\n## A\nshort\n## B\n{'long ' * 150} gizmo\n")
    assert [hit.line for hit in hits("widget")] == [1]
    assert [hit.line for hit in hits("widget gizmo")] == [4]


def test_one_long_file_does_not_crowd_out_the_others(box, find):
    box.write("docs/long.md", "## Widget\n\nwidget widget\n" * 450)
    box.write("docs/short.md", "a passing mention of a widget among many other words\n")
    assert find("widget") == ["docs/long.md", "docs/short.md"]


@pytest.mark.parametrize("link", ["[release](docs/z.md#top)", "[release][r]\n\n[r]: /docs/z.md\n"])
def test_link_text_speaks_for_its_target(box, find, link):
    for name in "az":
        box.write(f"docs/{name}.md", "How we handle a release.\n")
    box.write("README.md", f"Many words come before the link on the {link}")
    assert [path for path in find("release") if path != "README.md"] == ["docs/z.md", "docs/a.md"]


@pytest.mark.parametrize(
    "markup",
    ["[a](https://needle.example/x)", "f[a](needle)", '<div class="needle">', "[a]: needle"],
)
def test_words_in_markup_are_found_but_rank_below_prose(box, find, markup):
    box.write("a.md", markup)
    box.write("z.md", "a longer sentence in which the needle is one word of many")
    for mode in ({}, {"all_terms": True}, {"raw": True}):
        assert find("needle", **mode) == ["z.md", "a.md"]


def test_a_refreshed_index_scores_as_a_new_one(box, settle):
    for n in range(12):
        box.write(f"docs/{n}.md", f"# Note {n}\n\n" + "alpha beta " * n + "[gamma](3.md) delta\n")
    settle()
    hits("alpha")
    box.write("docs/4.md", "# Alpha\n\ngamma HealthCheck 数据库\n")
    (box.repo / "docs/7.md").unlink()
    hits("alpha")
    box.write("docs/4.md", "beta gamma\n")
    refreshed = hits("alpha beta gamma", limit=20)
    box.recall("index", "--full")
    assert refreshed == hits("alpha beta gamma", limit=20)


def test_a_snippet_is_short_and_shows_where_the_words_meet(box):
    words = [f"word{n}" for n in range(150)]
    words[10], words[90], words[93] = "alpha", "alpha", "omega"
    box.write("docs/a.md", " ".join(words))
    text = hits("alpha omega")[0].snippet
    assert ">>alpha<< word91 word92 >>omega<<" in text
    assert (text[:3], text[-3:], len(text.split())) == ("...", "...", 24)


def test_long_words_keep_a_snippet_within_200_characters(box):
    box.write("docs/a.md", f"{'x' * 300} {'y' * 90} needle {'z' * 300}")
    box.write("docs/b.md", "q" * 500)
    assert ">>needle<<" in hits("needle")[0].snippet
    assert all(0 < len(hit.snippet) <= 200 for hit in hits(f"needle {'q' * 500}"))
