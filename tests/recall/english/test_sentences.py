"""Where sentences end."""

import pytest

from recall.english import sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["Use pnpm.", "Never use npm!", "`yarn` is gone."],
        ["Pin a tool, e.g. Ruff.", "[The guide](a.md) has more."],
        ["Run lint, tests, etc. `make all` does that."],
        ["Run lint, tests, etc.", "Then push."],
        ["**Keep it small.**", "Split long files."],
        ["Use v1.2 of a.py. or later"],
        ["先运行测试。", "不要直接推送！", "谢谢"],
        [],
    ],
)
def test_a_text_splits_into_its_sentences(parts):
    assert sentences.split(" ".join(parts)) == parts


def test_a_chat_sentence_needs_no_capital():
    parts = ["ok.", "always run lint, tests, etc. before a push"]
    assert sentences.split(" ".join(parts), any_case=True) == parts
