"""The one list of the files that `init` and `upgrade` put in the personal vault."""

import os

import recall
from recall import files
from recall.errors import StorageError
from recall_adapters import skills
from recall_adapters.settings import launcher

_VERBS = ("search", "context", "index", "project", "config", "install")

# The vault is synced, so a script names no path. Each machine notes its own in `.state/program`.
_SCRIPT = """\
#!/bin/sh
# Runs `{call}` on this vault, wherever recall is installed.
self=$0
while [ -L "$self" ]; do
  link=$(readlink "$self")
  case $link in /*) self=$link ;; *) self=$(dirname "$self")/$link ;; esac
done
RECALL_HOME=$(CDPATH='' cd -P -- "$(dirname "$self")/.." && pwd) || exit 6
export RECALL_HOME
if [ -r "$RECALL_HOME/.state/program" ]; then
  {{ IFS= read -r program; read -r arguments; }} <"$RECALL_HOME/.state/program"
  [ -x "$program" ] && exec "$program" $arguments{verb} "$@"
fi
set -f
IFS=:
for folder in $PATH; do
  if [ -f "$folder/recall" ] && [ -x "$folder/recall" ] &&
    ! grep -q 'on this vault, wherever' "$folder/recall"; then
    exec "$folder/recall"{verb} "$@"
  fi
done
echo 'recall: not found; install it, then run `recall upgrade`' >&2
exit 127
"""


def shipped() -> dict[str, bytes]:
    """Each file's name in the vault, and this release's copy of it."""
    found = {"SCHEMA.md": _schema(), "bin/recall": _script("")}
    found |= {f"bin/recall-{verb}": _script(f" {verb}") for verb in _VERBS}
    for name in skills.NAMES:
        found[f"{skills.IN_VAULT}/{name}/SKILL.md"] = _read(skills.packaged(name), "SKILL.md")
    return found


def note_program(vault: str) -> None:
    """Tell the scripts in `bin/` where this machine's recall is."""
    program, *arguments = launcher.command()
    note = os.fsencode(f"{program}\n{' '.join(arguments)}\n")
    files.write(os.path.join(vault, ".state", "program"), note)


def _script(verb: str) -> bytes:
    return _SCRIPT.format(call=f"recall{verb}", verb=verb).encode()


def _schema() -> bytes:
    """A wheel has it in the package, and a checkout at its top."""
    package = os.path.dirname(os.path.abspath(recall.__file__))
    inside = files.read(os.path.join(package, "SCHEMA.md"))
    return inside or _read(os.path.dirname(package), "SCHEMA.md")


def _read(folder: str, name: str) -> bytes:
    if (data := files.read(path := os.path.join(folder, name))) is None:
        raise StorageError(f"{path} is missing from this installation; install recall again")
    return data
