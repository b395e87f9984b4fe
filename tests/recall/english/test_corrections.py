"""Telling a lasting correction from a word on the task at hand."""

import subprocess
import sys

import pytest

from recall.english.corrections import is_lasting


@pytest.mark.parametrize(
    "prompt",
    [
        "Fix the header. And from now on, branch names need the ticket id.",
        "Never commit directly to main.",
        "Can you please stop using emojis in commit messages?",
        "That's the third time you've forgotten the changelog.",
        "we don't use lodash",
        "You used var again. It's const or let in this codebase.",
        "Log messages are lowercase. Applies to every service.",
    ],
)
def test_a_lasting_correction_is_noticed(prompt):
    assert is_lasting(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "always",
        "never mind, found it",
        "the test always fails on windows",
        "Don't touch the README for now",
        "rename userId to accountId across the whole codebase",
        "Should we always squash?",
        'Print "Never share this code" in red',
        "```\nAlways pasted.\n```",
        "I prefer the second option",
    ],
)
def test_a_word_on_the_task_is_not(prompt):
    assert not is_lasting(prompt)


def test_the_detector_loads_no_other_module():
    script = (
        "import sys, recall.english; before = set(sys.modules);"
        " from recall.english.corrections import is_lasting; is_lasting('Never push');"
        " print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert loaded.stdout.split() == [b"recall.english.corrections"]
