"""What a person sees on a terminal, and a pipe does not."""

import os
import re
import runpy
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.terminal import on_terminal
from recall_cli import output, progress
from recall_workflows.cycle import normalize
from support import RECALL, ROOT, need

WORDS = "Jobs go through Postgres since we dropped Redis so that a job commits with its rows"


def plain(screen):
    return re.sub(r"\x1b\[[\d;]*m", "", screen)


def test_colour_replaces_the_marks_of_a_match(box):
    box.write("a.md", "a needle, then x >> y << z\n")
    screen = on_terminal(box, RECALL, "search", "needle")
    assert "a \x1b[1;32mneedle\x1b[0m, then x " in screen
    assert "a needle, then x >> y << z" in plain(screen)


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_without_colour_a_terminal_gets_the_marks(box, env):
    box.write("a.md", "a needle\n")
    screen = on_terminal(box, RECALL, "search", "needle", env=env)
    assert "a >>needle<<" in screen
    assert "\x1b" not in screen


@pytest.mark.parametrize(
    "args", ["search redis", "list", "status", "doctor", "why redis", "show y"]
)
def test_a_pipe_gets_the_same_words_with_no_colour_and_no_breaks(box, args):
    box.claim("x", WORDS, modality="should")
    box.recall("index")
    screen = on_terminal(box, RECALL, *args.split(), columns=50)
    piped = box.recall(*args.split(), env={"TERM": "xterm", "COLUMNS": "50"}, code=None)
    assert "\x1b[" in screen
    assert "\x1b" not in piped.out + piped.err
    words = " ".join(re.sub(">>|<<", "", piped.out or piped.err).split())
    assert words in " ".join(plain(screen).split())
    if args in ("search redis", "list", "why redis"):
        assert WORDS in re.sub(">>|<<", "", piped.out)
        assert WORDS not in plain(screen).splitlines()[-1]


def test_each_stream_is_coloured_by_itself(box):
    box.write("a.md", "a needle\n")
    assert on_terminal(box, RECALL, "show", "x", piped=["stdout"]).startswith("\x1b[31mrecall: ")
    assert "\x1b[1;32m" in on_terminal(box, RECALL, "search", "needle", piped=["stderr"])


@given(st.lists(st.text("ab ", max_size=30), max_size=6), st.integers(1, 30), st.integers(1, 70))
def test_wrapping_changes_spaces_alone_and_overflows_only_by_one_word(texts, hang, width):
    parts = output._wrapped(texts, hang, width)
    assert [part.split() for part in parts] == [text.split() for text in texts]
    first, *rest = "".join(parts).split("\n")
    assert len(first) <= width or " " not in first[hang:]
    assert all(len(line) <= width or len(line.split()) <= 1 for line in rest)


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        ("search redis --scope private", "no hits; leave out --scope"),
        ("list --subject qeue", "no claim matches (did you mean `queue`?)"),
        ("check", "no errors"),
        ("forget old", "it was retired already"),
        ("remember --global Be brief", "connect them with `recall install`"),
    ],
)
def test_a_person_is_not_left_with_silence(box, args, hint):
    box.claim("x", WORDS, subject="queue", relation="store")
    box.claim("old", "Use yarn", status="superseded")
    assert hint in on_terminal(box, RECALL, *args.split())
    assert hint not in box.recall(*args.split(), code=None).err


@pytest.mark.parametrize("terminal", [True, False])
def test_the_bar_is_drawn_and_wiped_on_a_terminal_only(capsys, monkeypatch, terminal):
    monkeypatch.setattr(progress, "watched", lambda: terminal)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    with progress.Bar("indexing") as bar:
        bar.show(1, 2)
    line = f"indexing {'█' * 10}{'░' * 10} 1/2"
    assert capsys.readouterr().err == (f"\r{line}\r{' ' * len(line)}\r" if terminal else "")


def test_quick_work_draws_nothing(capsys, monkeypatch):
    monkeypatch.setattr(progress, "watched", lambda: True)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 600)
    monkeypatch.setattr(progress, "_TICK_SECONDS", 600)
    with progress.Bar("indexing") as bar, progress.Clock("linting") as clock:
        bar.show(1, 2)
        clock.show(1, 2)
    assert capsys.readouterr().err == ""


def test_the_clock_runs_while_the_work_is_silent_and_is_wiped_before_an_error(capsys, monkeypatch):
    monkeypatch.setattr(progress, "watched", lambda: True)
    monkeypatch.setattr(progress, "_TICK_SECONDS", 0.01)
    monkeypatch.setattr(output, "columns", lambda stream: 42)

    def work():
        with progress.Clock("reading") as clock:
            clock.show(0, 3)
            while clock._drawn < len("reading (0s)") + 1:
                time.sleep(0.01)
            raise OSError

    with pytest.raises(OSError):  # noqa: PT011
        work()
    assert re.search(r"\rreading ░{20} 0/3 \(\d+s\) *\r {37,41}\r$", capsys.readouterr().err)


def test_a_narrow_terminal_gets_a_bar_that_fits(box):
    script = "from recall_cli import progress as p; p._DELAY_SECONDS = 0; p.Bar('work').show(1, 2)"
    assert on_terminal(box, sys.executable, "-c", script, columns=12) == "\rwork ██████"


def test_captures_are_counted_as_they_are_read(box):
    for name in "ab":
        box.write(box.home / f".recall/inbox/human/{name}.md", f"Always run {name} first.\n")
    counts = []
    normalize.normalize(None, progress=lambda *count: counts.append(count))
    assert counts == [(0, 2), (1, 2)]


def test_the_picture_is_todays_output(box):
    need(hasattr(os, "openpty"), "a terminal")
    picture = runpy.run_path(str(ROOT / "docs/generate/picture.py"))
    drawn = picture["svg"](picture["session"]())
    assert drawn == picture["PICTURE"].read_text("utf-8"), "run `python3 dev.py docs`"
