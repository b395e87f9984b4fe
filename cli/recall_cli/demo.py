"""`python -P -m recall_cli.demo`: the daily loop on an example repo, in a temporary folder."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from recall.git import run
from recall_cli import output

_STEPS = (
    ("search", "why", "did", "we", "drop", "Redis"),
    ("remember", "Use pnpm, never npm", "--must", "--why", "the lockfile is pnpm's"),
    ("remember", "The dev server runs on port 8080"),
    ("compile",),
    ("search", "which", "port"),
    ("check",),
)
_PASSED_ON = ("PATH", "SYSTEMROOT", "TERM", "NO_COLOR")


def main() -> int:
    output.prepare()
    with tempfile.TemporaryDirectory(prefix="recall-demo-") as folder:
        repo, home = Path(folder, "parcel"), Path(folder, "home")
        home.mkdir()
        shutil.copytree(Path(__file__).with_name("example"), repo)
        # Under its real name it would instruct the agents that work on recall itself.
        (repo / "agents.txt").rename(repo / "AGENTS.md")
        run.git(str(repo), "init", "-q")
        env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        env |= {"HOME": str(home), "USERPROFILE": str(home)}
        for step in _STEPS:
            _prompt(f"recall {shlex.join(step)}")
            command = [sys.executable, "-P", "-m", "recall_cli", *step]
            done = subprocess.run(command, cwd=repo, env=env, stdin=subprocess.DEVNULL, check=False)
            if done.returncode:
                return done.returncode
        _prompt("cat AGENTS.md")
        output.say((repo / "AGENTS.md").read_text(encoding="utf-8").rstrip())
    return 0


def _prompt(command: str) -> None:
    output.say("\n", ("bold", f"$ {command}"))
    sys.stdout.flush()


if __name__ == "__main__":
    sys.exit(main())
