"""What can be typed, and what it finds."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall import search
from recall.errors import BadQuery
from recall.git import repo
from support import examples


def notes(box, **texts):
    for name, text in texts.items():
        box.write(f"docs/{name}.md", f"{text}\n")


def snippet(query, **options):
    return search.search(repo.require(), query, **options).hits[0].snippet


@pytest.mark.parametrize("term", ["pre-commit", "ADR-0042", "2026-03-14"])
def test_a_hyphen_never_means_not(box, find, term):
    notes(box, held=f"See {term} for more.", apart=" then ".join(reversed(term.split("-"))))
    assert find(term)[0] == "docs/held.md"


@pytest.mark.parametrize("term", ["v1.2.3", "src/app.py", "std::vector", "write_json"])
def test_punctuated_terms_find_their_note(box, find, term):
    notes(box, held=f"We rely on {term} here.", parts="json vector app 3 write std py 2 src v1")
    assert find(term)[0] == "docs/held.md"
    assert find(term, all_terms=True) == ["docs/held.md"]


@pytest.mark.parametrize("text", ["don't", '"', "(foo", "*", "a AND", "NOT", "NEAR(", "title:x"])
def test_query_syntax_is_plain_text(box, text):
    notes(box, note="Don't do a thing near foo, and not title x")
    assert box.recall("search", text, code=None).code == (1 if text in '"*' else 0)


def test_only_raw_gives_a_syntax_error(box):
    notes(box, note="widget")
    for text in ("widget OR (", '"open', "nosuch:widget", "*"):
        result = box.recall("search", "--raw", text, code=4)
        assert (result.out, result.err.count("\n")) == ("", 1)


def test_no_text_makes_a_search_fail(box):
    notes(box, note="# Title\n\nplain C++ => 数据库 café HealthCheck")
    alphabet = st.sampled_from([*"\"'*()^:{}+-#\\\0 \n数据é\u0301\ud800", "AND", "plain", "aB"])
    with search.Searcher(repo.require()) as searcher:

        @examples(200)
        @given(st.lists(alphabet | st.characters(), min_size=1).map("".join), st.integers(0, 2))
        def check(text, mode):
            try:
                hits = searcher.search(f"{text} x", all_terms=mode == 1, raw=mode == 2).hits
            except BadQuery:
                assert mode == 2
            else:
                assert [hit.path for hit in hits] in ([], ["docs/note.md"])

        check()
        assert searcher.search(" ".join(f"w{n}" for n in range(3000)) + " plain").hits


def test_a_term_may_start_with_a_dash(box):
    notes(box, note="Never pass --no-verify to git.")
    assert "docs/note.md" in box.recall("search", "--", "--no-verify").out
    refused = box.recall("search", "--no-verify", code=64).err
    assert "`--`" in refused
    assert refused.count("\n") == 1


@pytest.mark.parametrize("name", ["C++", "C#"])
def test_names_with_symbols_rank_first(box, find, name):
    notes(box, z=f"we use {name} here", a="C C C plain")
    assert find(name) == ["docs/z.md", "docs/a.md"]
    assert f">>{name}<<" in snippet(name)
    assert find(name, all_terms=True) == ["docs/z.md"]


def test_an_operator_finds_its_note(box, find):
    notes(box, arrow="prefer x => y in callbacks", other="x = y > z in callbacks")
    assert find("=>") == ["docs/arrow.md"]
    assert find("callbacks =>", all_terms=True) == ["docs/arrow.md"]
    assert snippet("=>") == "prefer x >>=><< y in callbacks"


def test_questions_and_words_in_any_order(box, find):
    notes(box, locks="We picked zookeeper for locks", parts="a widget and a gizmo")
    assert find("why did we pick zookeeper?") == ["docs/locks.md"]
    assert find("gizmo widget") == ["docs/parts.md"]


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("数据库", "我们使用数据库保存会话"),
        ("会话", "我们使用数据库保存会话"),
        ("话", "我们使用数据库保存会话"),
        ("認証", "セッション認証を使う"),
        ("세션", "세션은 서버에 저장한다"),
    ],
)
def test_cjk_words_are_found_and_shown_as_written(box, find, word, text):
    notes(box, note=text, other="别的东西")
    for mode in ({}, {"all_terms": True}):
        assert find(word, **mode) == ["docs/note.md"]
    assert snippet(word) == text.replace(word, f">>{word}<<")


def test_latin_inside_cjk_and_either_form_of_an_accent(box, find):
    decomposed = unicodedata.normalize("NFD", "café")
    notes(box, cache="我们用redis做缓存", a="the café", b=f"the {decomposed}")
    assert snippet("redis") == "我们用>>redis<<做缓存"
    assert find("café") == find(decomposed) == ["docs/a.md", "docs/b.md"]


def test_identifiers_and_their_words_find_each_other(box, find):
    notes(box, code="Set HTTPHealthCheckTimeout to 5.", prose="The retry budget is small.")
    assert snippet("health timeout") == "Set >>HTTPHealthCheckTimeout<< to 5."
    assert find("retryBudget") == ["docs/prose.md"]


def test_compounds_match_written_apart_or_together(box, find):
    notes(box, joined="the cheatsheet", apart="a road trip")
    assert find("cheat sheet") == ["docs/joined.md"]
    assert find("roadtrip") == ["docs/apart.md"]


def test_stopwords_match_only_when_nothing_else_is_asked(box, find):
    notes(box, note="what is the plan")
    assert find("what is the zeppelin") == []
    assert find("what is the") == ["docs/note.md"]


def test_a_misspelling_is_named_and_repaired_only_beside_a_word_that_matches(box):
    notes(box, a="cluster notes", z="cluster notes on zookeeper and more besides")
    result = box.recall("search", "cluster", "zookeper")
    assert result.out.startswith("1. docs/z.md")
    assert "found nowhere: zookeper (searched for zookeeper instead)" in result.err
    result = box.recall("search", "zookeper", "qqq", code=1)
    assert result.out == ""
    assert "found nowhere: zookeper (did you mean zookeeper?), qqq" in result.err


def test_all_terms_must_meet_in_one_section_however_long(box, find):
    filler = "filler words here\n" * 200
    notes(box, long=f"alpha\n{filler}omega", split="## A\nalpha\n## B\nomega", one="alpha")
    assert find("alpha omega", all_terms=True) == ["docs/long.md"]
    assert len(find("alpha omega")) == 3


def test_raw_takes_operators_prefixes_and_columns(box, find):
    notes(box, head="# Widget\n\nfrobnicator", body="# Other\n\nwidget mangler")
    assert find("heading:widget", raw=True) == ["docs/head.md"]
    assert find("body:widget", raw=True) == ["docs/body.md"]
    assert find("widget NOT mangler", raw=True) == ["docs/head.md"]
    assert snippet("frob*", raw=True) == ">>frobnicator<<"


def test_synonyms_of_the_project_count_as_the_word(box, find, settle):
    notes(box, long="We deploy to Kubernetes.", short="CI is slow.")
    settle()
    assert find("k8s") == []
    box.write(
        ".recall/config.toml",
        'synonyms = [["k8s", "kubernetes"], ["ci", "continuous integration"]]\n',
    )
    assert snippet("k8s") == "We deploy to >>Kubernetes<<."
    assert find("continuous integration") == ["docs/short.md"]
    assert find("integration") == []


def test_bad_synonyms_are_named_and_stop_nothing(box):
    notes(box, note="widget")
    box.write(".recall/config.toml", '\nsynonyms = ["a", "b"]\n')
    assert ".recall/config.toml:2: `synonyms` must" in box.recall("search", "widget").err
