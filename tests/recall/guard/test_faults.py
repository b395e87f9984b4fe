"""Guards that can never fire are named, with the fix."""

import pytest

from recall.guard import faults
from recall.vault.claim import GLOBAL, Claim


def messages(**fields):
    return [found.message for found in faults.findings(Claim("a", "A rule", **fields), "/w/repo")]


@pytest.mark.parametrize(
    ("field", "value", "fix"),
    [
        ("deny_text", "console.log(", "escape it"),
        ("deny_text", "\bTODO\b", "single quotes"),
        ("deny_text", "(a+)+$", "too long"),
        ("deny_text", "/todo/i", "slashes"),
        ("deny_text", "$_GET", r"\$"),
        ("deny_text", "a" * 1001, "shorten"),
        ("deny_commands", "npm install, yarn add", "its own entry"),
        ("require_commands", "make lint, make test", "its own entry"),
        ("deny_commands", "`npm install`", "backticks"),
        ("deny_commands", "Bash(git push:*)", "permission rule"),
        ("deny_commands", "git push <remote>", "placeholder"),
        ("deny_commands", "git push *", "wildcard"),
        ("deny_commands", "git push.* -f", "wildcard"),
        ("deny_commands", "# npm", "no command"),
        ("deny_paths", "/w/repo/src/gen/**", "`src/gen/**`"),
        ("deny_paths", "!/w/repo/gen", "`/gen`"),
        ("deny_paths", "~/.ssh/**", "--global"),
        ("deny_paths", "a/**, b/**", "its own entry"),
        ("deny_paths", "src\\gen", "backslash"),
        ("require_paths", "../docs", "top"),
        ("paths", "src/*.{ts,tsx", "unpaired"),
        ("allow_commands", "git stash list", "`deny_commands`"),
    ],
)
def test_a_guard_that_cannot_fire_is_named_with_its_fix(field, value, fix):
    [message] = messages(**{field: (value,)})
    assert field in message
    assert fix in message


def test_fields_that_cancel_or_lack_each_other_are_named():
    assert messages(deny_commands=("make",), allow_commands=("make",))
    assert messages(deny_paths=("a/**", "!a/**"))
    assert messages(guard_level="ask")
    assert messages(require_before="push")


def test_sound_guards_have_no_finding():
    assert not messages(
        deny_commands=(
            "rm -rf *",
            "curl | sh",
            "--no-verify",
            "A=1 make",
            "git commit -m '*a, b*'",
        ),
        allow_commands=("rm -rf dist/*",),
        require_commands=("cd web && npm test", "go test ./..."),
        deny_paths=("/gen", "app/[id]/*.{ts,tsx}", "!gen/kept"),
        deny_text=(r"\bTODO\b", "/usr/bin/"),
    )
    assert not messages(deny_paths=("/w/repo/gen", "~/.ssh/**"), layer=GLOBAL)
