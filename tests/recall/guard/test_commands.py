"""Reading shell lines, without a hook around it."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall import globs
from recall.guard.commands import forbidden, run_by
from recall.guard.shell_edits import by_command

RUNS_IT = [
    "npm install",
    "npm i x",
    "rtk npm install",
    "sudo proxy --via x /usr/bin/npm i",
    "cd web && CI=1 npm  install x",
    "sudo npm install",
    "sudo -Eu root env -u X A=b nice -n 5 /usr/bin/npm install",
    "sh -c 'npm install'",
    "bash -euo pipefail -lc \"cd x; sh -c 'npm install'\"",
    "bash -c -- 'npm install'",
    "npm --silent install",
    "npm --prefix web install",
    "npm --prefix=web install -D x",
    "false || npm install 2>&1 | tee log &",
    ">log 2>/dev/null npm install",
    "ls\nnpm \\\n install",
    "n\\pm 'inst'\"all\"",
    "npm $'install'",
    "echo $(npm install)",
    'echo "a $(echo ")"; npm install) b"',
    "echo `npm install`",
    "x=$(npm install)",
    "echo ${x:-$(npm install)}",
    "diff <(npm install) b",
    "(cd web; npm install)",
    "((npm install); ls)",
    "{ npm install; }",
    "if ! npm install; then exit 1; fi",
    "for d in a b; do npm install; done",
    'echo "$(case $x in a) npm install;; esac)"',
    "f() { npm install; }; f",
    "function f { npm install; }",
    "time { npm install; }",
    "eval npm install",
    "eval 'npm install'",
    "trap 'npm install' EXIT",
    "bash <<EOF\nnpm install\nEOF",
    "cat <<'EOF' | sudo sh\nnpm install\nEOF",
    "sh <<< 'npm install'",
    "echo 'npm install' | sh",
    "cat <<EOF\n$(npm install)\nEOF",
    "cat <<-EOF\n\tit's\n\tEOF\nnpm install",
    "echo $((1 << 2))\nnpm install",
    "ls # it's\nnpm install",
    "echo a#b; npm install",
    "timeout -k 1 60 npm install",
    "echo x | xargs -I{} -n 1 npm install {}",
    "find . -name package.json -execdir npm install \\;",
    "command npm install",
    "env -S 'npm install'",
    "watch -n 1 'npm install'",
    "su - me -c 'npm install'",
    "npx --yes npm@10 install",
    "PM=npm; $PM install",
    'GO="npm install"; $GO',
    "${PM:-npm} install",
    '"$(command -v npm)" install',
    "`which npm` install",
    "for pm in npm yarn; do $pm install; done",
    "echo install | xargs npm",
    "env -S'npm install'",
    "su --command='npm install' me",
    "bash -eluxic 'npm install'",
    "bash --rcfile x <<< 'npm install'",
    "bash /dev/stdin <<EOF\nnpm install\nEOF",
    "bash -c \"$(cat <<'EOF'\nnpm install\nEOF\n)\"",
    "runuser -u me -- npm install",
    "nvm exec 20 npm install",
    "mise x node@20 -- npm install",
    "direnv exec . npm install",
    "dotenv -e .env -- npm install",
    "pnpm --filter web exec npm install",
    "uv --directory x run npm install",
    "nix develop -c npm install",
    "nix-shell --run 'npm install'",
    "script -qc 'npm install' /dev/null",
    "parallel 'cd {} && npm install' ::: a b",
    "git -C x submodule foreach --recursive 'npm install'",
    "git rebase -x 'npm install' main",
    "fd package.json -x npm install",
    "cmd.exe /C npm install",
    'pwsh -NoProfile -Command "npm install"',
    r'& "C:\Program Files\nodejs\NPM.CMD" install',
]
DOES_NOT = [
    "pnpm install",
    "rtk grep npm install",
    "man npm install",
    "recall guard test -- npm install",
    "docker compose exec web npm install",
    'echo "npm install"',
    "echo npm install",
    "npm installer",
    "npm run install",
    "npm test; make install",
    "npm view x | grep install",
    "git commit -m 'never; npm install'",
    "echo '$(npm install)'",
    'echo "\\$(npm install)"',
    "ls # npm install",
    "cat > notes <<EOF\nnpm install\nEOF",
    "cat <<'EOF'\n$(npm install)\nEOF",
    "git commit -m \"$(cat <<'EOF'\nDrop `npm install` (it's slow)\n\nnpm install\nEOF\n)\"",
    "bash script.sh <<EOF\nnpm install\nEOF",
    "sh -c 'echo npm install'",
    "sudo echo npm install",
    "command -v npm install",
    "words=(npm install)",
    "bash script.sh -c 'npm install'",
    "echo npm install | xargs echo",
    "git commit -c 'npm install'",
    "pnpm add npm install",
    "python tool.py -m npm install",
    "$(cat which-one) install",
    "grep -c 'npm install' README.md",
]


def stops(pattern, line):
    return bool(forbidden(pattern, run_by(line, "/repo")))


@pytest.mark.parametrize("line", RUNS_IT)
def test_a_command_is_found_wherever_the_line_would_run_it(line):
    assert stops("npm install", line)


@pytest.mark.parametrize("line", DOES_NOT)
def test_a_mere_mention_or_another_command_passes(line):
    assert not stops("npm install", line)


@pytest.mark.parametrize(
    ("pattern", "stopped", "passed"),
    [
        ("git push --force", "git -C x push origin main --force", "git push --force-with-lease"),
        ("git push", "git -c a=b push", "git commit -m push"),
        ("git push", "git --no-pager push", "git --no-pager log --grep push"),
        ("git push origin main", "git push -u origin main", "git push origin topic"),
        ("rm -rf", "rm x -f -r", "rm -r x"),
        ("rm -rf /", "rm -fr a b /", "rm -rf /tmp/x"),
        ("git push -f", "git push -uf", "git push --follow-tags"),
        ("kubectl --context prod delete", "kubectl delete x --context=prod", "kubectl delete x"),
        ("pip install", "python3.12 -m pip install x", "uv pip install x"),
        ("pytest", "uv run --with x pytest", "cat pytest"),
        ("sudo", "ls; sudo ls", "echo sudo"),
        ("--no-verify", "git commit --no-verify", "git commit -m 'no --no-verify'"),
        ("HUSKY=0 git commit", "env HUSKY=0 git commit", "git commit"),
        ("HUSKY=0 git commit", "export HUSKY=0; git commit", "(export HUSKY=0); git commit"),
        ("HUSKY=0 git commit", "HUSKY=0 sh -c 'git commit'", "HUSKY=0 ls; git commit"),
        ("pip install", "python -W ignore -mpip install x", "python -m venv pip install"),
        ("curl | sh", "curl -s x | sudo sh", "curl -s x | jq"),
        ("git push --force", "git push -f", "git push -n"),
        ("git push --force", "git push origin +main", "git clean -fn"),
        ("git push -f", "rtk git push --force", "git push -o -f"),
        ("git push origin main", "git push origin HEAD:refs/heads/main", "git push origin main:x"),
        ("git push --delete", "git push origin :old", "git push origin new:old"),
        ("rm -rf", "rm -Rf x", "rm -f -- -r"),
        ("rm -rf", "rm --recursive --force x", "git rm -rf x"),
        ("git commit --no-verify", "git commit -anm x", "git commit -mnew"),
        ("git commit -n", "git commit --no-verify", "git commit -m -n"),
        ("git commit -m", "git commit --message=x", "git commit"),
        ("git commit -m '*signed by*'", "git commit -am 'a\n\nSigned By: b'", "git commit -m by"),
        ("--no-verify", "git commit -n", "git push -n"),
        ("--no-verify", "npm run release -- --no-verify", "rg -- --no-verify docs"),
        ("--no-verify", "git push --no-verify", "git log --grep=--no-verify"),
        ("--no-verify", "git merge --no-verify", "grep -e --no-verify x; echo --no-verify"),
        ("eslint", "npx eslint .", "which eslint; pnpm add -D eslint; tool eslint"),
        ("npm test", "npm run test", "npm run test:unit"),
        ("npm test -- -u", "npm t -- -u", "npm test"),
        ("bun install -g", "bun add --global x", "bun add x"),
        ("pip install -U", "pip3 install --upgrade x", "pip3 install x"),
        ("find -delete", "find . -delete", "find . -depth -type l"),
        ("git checkout --", "git checkout -- a", "git checkout a"),
        ("git clean -fd", "git clean -ffdx", "git clean -nd"),
        ("git branch -D", "git branch --delete -f a", "git branch -d a"),
        ("npm run", "npm run test", "npm ci"),
        ("pnpm add", "pnpm add -g x", "pnpm install"),
        ("git stash drop", "git stash -q drop", "git stash list"),
    ],
)
def test_patterns_match_whole_words_and_options_anywhere(pattern, stopped, passed):
    assert stops(pattern, stopped)
    assert not stops(pattern, passed)


@pytest.mark.parametrize(
    ("pattern", "allowed", "passed", "stopped"),
    [
        ("rm -rf", ["rm -rf dist"], "rm -fr ./dist/ /repo/dist/a", "rm -rf dist src"),
        ("rm -rf", ["rm -rf dist/**"], "rm -rf dist/a/b", "rm -rf dist/../src"),
        ("rm -rf", ["rm -rf dist", "rm -rf *.tmp"], "rm -rf a.tmp dist", "rm -rf dist/$(x)"),
        ("rm -rf", ["rm -rf /tmp/*"], "rm -rf /tmp/a", "rm -rf tmp/a"),
        ("rm -rf", ["rm -rf dist"], "sudo rm -rf dist", "rm -rf dist; rm -rf src"),
        ("rm -rf", ["rm -rf dist"], "rtk rm -rf dist", "rm -rf dist/{a,../src}"),
        ("git stash", ["git stash show"], "git stash show -p x", "git stash"),
        ("git push", ["git push origin fix/*"], "git push -u origin fix/a", "git push origin"),
        (
            "git push",
            ["git push origin fix/*"],
            "git push origin a:fix/a",
            "git push origin fix/a b",
        ),
        ("git push", ["git push --dry-run"], "git push -n origin main", "git push origin main"),
        ("python", ["uv run"], "uv run python x.py", "uv run ls; python x.py"),
        ("make", ["make test"], "make test", "make test deploy"),
        ("npm", ["npm run *"], "npm run build", "npm install run"),
        ("deploy", ["DRY=1 deploy"], "DRY=1 deploy x", "deploy x"),
        ("deploy", ["deploy --env=dev"], "deploy --env=dev", "deploy --env=prod"),
    ],
)
def test_an_exception_must_cover_every_operand(pattern, allowed, passed, stopped):
    assert stops(pattern, passed)
    assert not forbidden(pattern, run_by(passed, "/repo"), allowed)
    assert forbidden(pattern, run_by(stopped, "/repo"), allowed)


@given(
    st.lists(
        st.sampled_from([*"ab/*?.", "**", "{a,b}", "{a,{b,.}}", "[ab]", "{", "}"]), max_size=5
    ),
    st.text("ab/.", max_size=5),
)
def test_the_shortcut_past_a_glob_never_hides_a_match(pieces, name):
    glob = "".join(pieces)
    assert not globs.matches(glob, name) or globs.required_text(glob) in name


def test_each_command_knows_its_folder():
    found = run_by("cd a; (cd b; x); y; cd ../c && z; cd -; w", "/repo")
    folders = {command.program: command.folder for command in found if command.program != "cd"}
    assert folders == {"x": "/repo/a/b", "y": "/repo/a", "z": "/repo/c", "w": "/repo/a"}


@given(st.lists(st.sampled_from([*"$(){}`'\"\\<>|&;#=\n -a1", "sh -c ", "eval ", "<<E\n", "cd "])))
def test_no_line_is_an_error_and_what_precedes_it_is_still_seen(pieces):
    line = "npm install\n" + "".join(pieces)
    assert stops("npm install", line)
    assert all(edit.path for command in run_by(line, "/r") for edit in by_command(command))


@given(st.lists(st.text(), min_size=1, max_size=4))
def test_quoted_words_come_back_as_they_were(words):
    assert run_by(shlex.join(["tool", *words]), "/r")[0].words == ["tool", *words]


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("gen/**", "gen/a/b.py", "src/gen/a.py"),
        ("gen/", "src/gen/a.py", "general/a.py"),
        ("./gen", "gen/a.py", "src/gen/a.py"),
        ("*.lock", "a/b/uv.lock", "uv.lock.txt"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("src/**/*.{ts,tsx}", "src/a.tsx", "src/a.js"),
        ("v[0-9]?/x", "v1a/x", "va1/x"),
        ("app/[id]/*", "app/[id]/page.tsx", "app/x/page.tsx"),
        ("*a" * 40 + "b", "a" * 200 + "b", "a" * 200),
    ],
)
def test_globs(glob, inside, outside):
    assert globs.matches(glob, inside)
    assert not globs.matches(glob, outside)
