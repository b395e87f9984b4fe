"""The real clients are held to requirements, warnings and the check at the end of a turn."""

import pytest

from helpers import clients

FLAGS = {"codex": ["--dangerously-bypass-hook-trust", "-s", "danger-full-access"]}


def run(box, name, *lines):
    calls = [clients.shell(name, line) for line in lines]
    return clients.run(box, name, calls=calls, flags=FLAGS.get(name, ()))


@pytest.fixture(params=clients.NAMES)
def name(request, box):
    clients.set_up(box)
    box.recall("install", request.param)
    return request.param


def test_a_commit_is_refused_until_the_command_has_passed_and_again_after_an_edit(box, name):
    box.claim("pref-a", "Check first.", modality="must", require_commands="sh check.sh")
    box.write("check.sh", "grep -q good a.txt\n")
    box.write("a.txt", "")
    box.commit("start")
    steps = ["echo bad > a.txt", "early", "sh check.sh", "failed", "echo good > a.txt"]
    steps += ["sh check.sh", "checked", "echo good again > a.txt", "stale"]
    sent = run(box, name, *(s if " " in s else f"git commit --allow-empty -am {s}" for s in steps))
    made = box.git("log", "--format=%s").out.split()
    # Codex does not tell a hook a command's exit status.
    assert made == (["checked", "failed", "start"] if name == "codex" else ["checked", "start"])
    assert "requires `sh check.sh` to pass" in sent[-1]


def test_warn_runs_ask_does_not_and_a_scripts_edit_is_caught_at_the_end(box, name):
    box.claim(
        "pref-a", "Mind the fern.", modality="must", deny_commands="touch", guard_level="warn"
    )
    box.claim("pref-b", "Mind the yew.", modality="must", deny_commands="mkdir", guard_level="ask")
    box.claim("pref-c", "Never log.", modality="must_not", deny_text="console[.]log")
    box.write("edit.sh", "printf 'console.%s(1)' log > a.js\n")
    box.commit()
    sent = run(box, name, "touch warned", "mkdir asked", "sh edit.sh")
    assert ((box.repo / "warned").exists(), (box.repo / "asked").exists()) == (True, False)
    assert 'forbids running `touch`.\nThe rule: "Mind the fern."' in sent[1]
    assert ["a.js:1: console.log(1)" in request for request in sent] == [False] * 4 + [True]


def test_a_correction_is_recorded_by_one_agent_and_reaches_another(box, name):
    other = "codex" if name == "claude" else "claude"
    record = 'recall remember "Never run `yarn`" --why "the lockfile is pnpm" --guard'
    calls = [clients.shell(name, record.replace('"', "'"))]
    prompt = "No. From now on never run yarn in this repo."
    sent = clients.run(box, name, prompt=prompt, calls=calls, flags=FLAGS.get(name, ()))
    assert "record it now for every agent" in sent[0]
    box.recall("install", other)
    sent = run(box, other, "yarn add left-pad")
    assert sent[0].count("Never run `yarn` (why: the lockfile is pnpm)") == 1
    assert "forbids running `yarn`" in sent[1]
