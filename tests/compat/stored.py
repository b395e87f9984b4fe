"""Everything that a release stores, packed into one file and unpacked into a sandbox."""

import json
import os
import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

from compat import tours
from helpers import homes
from recall import locations
from support import BIN, ROOT

RELEASES = Path(__file__).with_name("releases")
SECRET, PASSPHRASE = "a stored value", "correct horse"
READINGS = (
    "list --history",
    "review",
    "config",
    "project",
    "task list",
    "command list",
    "plugin verify",
    "trust --show",
)
"""What these print at release, they must print for the same files ever after."""
_LEFT_OUT = re.compile(
    r"\.git/(?!config$|hooks/pre-commit$)|\.recall/(\.git/|SCHEMA\.md)|\.gitconfig$"
    r"|\.claude/recall/|\.cache/|upkeep\.db$|lock$|-(wal|shm)$"
)
"""git's own files, caches, and the vault's copy of the schema."""
_PLUGIN = {
    "plugin.toml": 'id = "units"\nversion = "1.0.0"\ndescription = "Units"\nclaims = ["claims"]\n'
    '[[commands]]\nname = "unit"\ndescription = "Name the unit"\nscript = "unit.sh"\n'
    '[[files]]\nfrom = "units.txt"\nto = "web/units.txt"\n',
    "claims/pref-metres.md": "---\nmodality: must\n---\n\nMeasure in metres.\n",
    "unit.sh": "echo metre\n",
    "units.txt": "m\n",
}
_CLAIM_WITH_EVERY_FLAG = (
    "remember 'Edit generated code' --must-not --type correction --title 'Generated code'"
    " --why 'it is rebuilt' --subject generated --relation editing --priority absolute"
    " --path 'gen/**' --deny-path 'gen/**' --deny-command 'vi gen' --deny-text 'EDITED'"
)


def fill(box):
    """Use this release until it has written each of its formats."""
    run = tours.Tour(box)
    box.env["RECALL_PASSPHRASE"] = PASSPHRASE
    box.git("remote", "add", "origin", "https://example.invalid/team/shop.git")
    box.write("AGENTS.md", "# Shop\r\n\r\nOur own words.\r\n\r\n- Always run the linter.\r\n")
    box.write("CLAUDE.md", "# For Claude\n")
    box.write(box.home / ".claude/settings.json", '{"theme": "dark"}\n')
    run("init --machine desk")
    box.write(
        ".recall/config.toml",
        'targets = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "obsidian",'
        ' { path = "web" }]\nsynonyms = [["cache", "redis"]]\n\n[budget]\nshould = 160\n',
    )
    box.write("web/index.html", "")
    run.configure('tasks.allow = ["ollama", "harvest"]\nmesh.hosts = ["studio"]\n')
    run("import --yes")
    run(_CLAIM_WITH_EVERY_FLAG)
    run("remember 'Use yarn' --subject packages --relation tool")
    run("remember 'Use pnpm' --must --subject packages --relation tool --path 'web/**'")
    run("remember 'Use bun' --subject packages --relation tool", env=tours.AGENT)
    run("remember 'Ask @ops before you write <!-- or * in 配置' --must")
    for topic in ("commits", "functions", "modules", "reviews", "migrations", "queries"):
        run(f"remember 'Keep {topic} easy to follow. Split any that grow.' --why 'we read them'")
    run("remember 'Staging is in Frankfurt' --fact --private")
    run("remember 'Keep answers short' --global")
    run("eval add 'why drop Redis' --expect docs/queue.md#Decision")
    run("eval add 'Acme cache' --expect docs/queue.md --note synonym")
    run("eval redact 'Acme cache' --as 'CUSTOMER cache'")
    run("eval run")
    for name, text in _PLUGIN.items():
        box.write(box.root / "units" / name, text)
    run(f"plugin apply ../units {run('plugin plan ../units')['hash']}")
    run("command create greet 'echo hello \"$1\"' -d 'Say hello'")
    run("command create rules --global --step 'list --scope {1}' --step 'show {id}'")
    run("trust --yes")
    run("install claude codex gemini git")
    run("show pref-use-pnpm")
    tours.stand_in_for_cron(box)
    run("schedule install --scheduler cron")
    run("cycle")
    box.write(box.home / ".codex/memories/MEMORY.md", "- Never force-push to main.\n")
    run("harvest")
    homes.obedient(box)
    run("task add ollama --model any", stdin="echo finished")
    run("daemon --once")
    run("task add ollama --model any", stdin="echo waiting")
    box.recall("secret", "set", "API_KEY", stdin=SECRET)
    box.recall("secret", "bind", "API_KEY")


def read(box):
    return {line: box.recall(*shlex.split(line), "--json").records for line in READINGS}


def pack(box):
    """The files and the readings, with a placeholder for each name of this machine."""
    release = {"readings": read(box), "files": {}}
    for path in sorted(box.root.rglob("*")):
        name = path.relative_to(box.root).as_posix()
        if name.startswith(("home/", "repo/")) and not _LEFT_OUT.search(name):
            if path.is_symlink():
                release["files"][name] = {"link": os.readlink(path)}
            elif path.is_file():
                release["files"][name] = _packed(path)
    text = json.dumps(release, ensure_ascii=False, indent=0) + "\n"
    for placeholder, value in _places(box).items():
        text = text.replace(value, placeholder)
    return text


def unpack(box, path):
    """Put a release's files in `box`, and return its readings."""
    text = path.read_text("utf-8")
    for placeholder, value in _places(box).items():
        text = text.replace(placeholder, value)
    release = json.loads(text)
    for name, file in release["files"].items():
        place = box.root / name
        place.parent.mkdir(parents=True, exist_ok=True)
        if "link" in file:
            place.symlink_to(file["link"])
            continue
        if "sql" in file:
            with closing(sqlite3.connect(place)) as database:
                database.executescript("\n".join(file["sql"]))
        else:
            place.write_bytes(file["text"].encode())
        place.chmod(int(file["mode"], 8))
    return release["readings"]


def _packed(path):
    mode, data = f"{path.stat().st_mode & 0o777:o}", path.read_bytes()
    if not data.startswith(b"SQLite format 3"):
        return {"mode": mode, "text": data.decode()}
    with closing(sqlite3.connect(path)) as database:
        return {"mode": mode, "sql": list(database.iterdump())}


def _places(box):
    return {
        "{{repo-id}}": locations.repo_id(str(box.repo)),
        "{{root}}": str(box.root),
        "{{bin}}": str(BIN),
        "{{source}}": str(ROOT),
    }
