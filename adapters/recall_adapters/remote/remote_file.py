"""Reading a file on another machine, and extending it atomically. It needs only a POSIX shell."""

import os

from recall.errors import Locked, StorageError
from recall_adapters.remote import ssh

_CHANGED = 75

# The marks set the file apart from whatever the login scripts print, and prove that all of it came.
# A file counts as absent only if its folder can be entered.
_READ = (
    'cd -- "$(dirname -- "$1")" || exit; name=./$(basename -- "$1"); '
    'if [ -e "$name" ] || [ -L "$name" ]; '
    'then [ -f "$name" ] || { echo "not a regular file" >&2; exit 1; }; '
    'printf "%s+" "$2" && cat "$name" && printf %s "$2"; '
    'else printf "%s-%s" "$2" "$2"; fi'
)

# $2 is the old size, or -1 for no file, and $3 the new. The new content starts with the old, so
# the host itself can tell that the file is still as it was read. `cp -p` keeps the owner.
_EXTEND = (
    'umask 077; cd -- "$(dirname -- "$1")" || exit; file=./$(basename -- "$1"); '
    'if [ -L "$file" ]; then file=$(readlink -f "$file") || exit; fi; '
    'temp=$(mktemp "$file.XXXXXX") || exit; '
    "trap 'rm -f \"$temp\"' EXIT; trap 'exit 1' HUP INT PIPE TERM; "
    'if [ -f "$file" ]; then cp -p "$file" "$temp" || exit; fi; '
    'chmod 600 "$temp" && cat > "$temp" || exit; '
    '[ $(wc -c < "$temp") -eq "$3" ] || { echo "the transfer was cut short" >&2; exit 1; }; '
    'sync "$temp" 2> /dev/null; '
    'if [ "$2" -lt 0 ]; then [ ! -e "$file" ]; '
    'elif [ "$2" -eq 0 ]; then [ -f "$file" ] && [ ! -s "$file" ]; '
    f'else head -c "$2" "$temp" | cmp -s - "$file"; fi || exit {_CHANGED}; '
    'mv -f "$temp" "$file"'
)


def read(host: str, path: str) -> bytes | None:
    """The file's bytes, or None if it is certain that there is none. Any doubt is an error."""
    mark = os.urandom(12).hex()
    done = ssh.run(host, ["sh", "-c", _READ, "recall", _relative(path), mark])
    parts = done.stdout.split(mark.encode())
    if done.returncode or len(parts) != 3:
        raise StorageError(
            f"cannot read {host}:{path}: {ssh.complaint(done)}; check it on the host"
        )
    return parts[1][1:] if parts[1].startswith(b"+") else None


def extend(host: str, path: str, old: bytes | None, new: bytes) -> None:
    """Replace `old` by `new`, which starts with it. The content travels on stdin; mode 0600."""
    sizes = [str(-1 if old is None else len(old)), str(len(new))]
    done = ssh.run(host, ["sh", "-c", _EXTEND, "recall", _relative(path), *sizes], stdin=new)
    if done.returncode == _CHANGED:
        raise Locked(f"{host}:{path} changed meanwhile, and was left alone; plan the deploy again")
    if done.returncode:
        raise StorageError(
            f"cannot write {host}:{path}: {ssh.complaint(done)}; check it on the host"
        )


def _relative(path: str) -> str:
    """A login starts in the home folder, and a quoted `~` would not expand."""
    return path if path.startswith("/") else "./" + path.removeprefix("~/")
