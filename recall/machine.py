"""This machine's name, and the machines that share the personal vault.

The name lies in the data folder as well as in the vault's `.state/`, because some sync clients
cannot be told to leave `.state/` out.
"""

import os
import re

from recall import files, locations
from recall.errors import UsageError

VARIABLE = "RECALL_MACHINE"
FOLDER = "machines"
NAME = r"\w[\w.-]{0,63}"


def name() -> str:
    """RECALL_MACHINE, else the name that `init` recorded, else the host's."""
    if chosen := os.environ.get(VARIABLE, "").strip():
        return checked(chosen, VARIABLE)
    return _line(_own_path()) or _line(_state_path(locations.personal_vault())) or _host()


def cycle_runner() -> str:
    """The machine that the vault's config names for the cycle, if it names one."""
    settings = locations.personal_config()
    return settings.text("roles.cycle").strip() or settings.text("roles.lint").strip()


def runs_cycle() -> bool:
    runner = cycle_runner()
    return not runner or runner.casefold() == name().casefold()


def known(vault: str) -> list[str]:
    """The machines on which `init` has joined this vault."""
    try:
        found = os.listdir(os.path.join(vault, FOLDER))
    except OSError:
        return []
    names = (file[:-4] for file in found if file.endswith(".txt") and ".sync-conflict-" not in file)
    return sorted(name for name in names if re.fullmatch(NAME, name))


def join(vault: str, given: str | None = None, *, listed: bool = True) -> list[str]:
    """Record this machine's identity, and return the files that this changed.

    A `given` name is taken over from whoever had it. A host's name that is taken gets a number.
    Unless `listed`, nothing that is synced is written.
    """
    own, token = _line(_own_path()), _line(_own_path(), 1) or os.urandom(8).hex()
    chosen = own if given is None else checked(given, "--machine")
    if not chosen:
        # `.state/` may have come with a copy of the vault, and then its name is taken.
        choices = [os.environ.get(VARIABLE, "").strip(), _line(_state_path(vault)), _host()]
        choices += (f"{_host()}-{number}" for number in range(2, len(known(vault)) + 2))
        taken = {other.casefold() for other in known(vault)}
        chosen = checked(next(c for c in choices if c and c.casefold() not in taken), VARIABLE)
    files.make_folder(locations.data_folder(), private=True)
    files.write(_own_path(), f"{chosen}\n{token}\n".encode(), mode=0o600)
    wanted = {_state_path(vault): chosen}
    if listed and (given or not os.path.lexists(_listing(vault, chosen))):
        wanted[_listing(vault, chosen)] = token
    changed = [path for path, line in wanted.items() if files.write(path, f"{line}\n".encode())]
    if own.casefold() != chosen.casefold() and _line(former := _listing(vault, own)) == token:
        files.remove(former, files.read(former) or b"")
    return changed


def doubts(vault: str) -> list[str]:
    """What is wrong with how the machines share this vault, each with its fix."""
    own, token, runner = _line(_own_path()), _line(_own_path(), 1), cycle_runner()
    names, found = known(vault), []
    config = locations.personal_config().path
    if own and _line(_listing(vault, own)) not in ("", token):
        found.append(f"another machine is also named {own}; run `recall init --machine NAME`")
    elif own and (other := _line(_state_path(vault))) != own and other in names:
        found.append(f"{vault}/.state is {other}'s; keep it out of the sync, then `recall init`")
    if not runner and len(names) > 1:
        found.append(
            f"{', '.join(names)} share this vault; name the one that runs the cycle in {config},"
            f' as in roles.cycle = "{name()}"'
        )
    elif names and not runs_cycle() and runner.casefold() not in map(str.casefold, names):
        found.append(
            f"{config} leaves the cycle to {runner}, which has not run `recall init` on this vault;"
            f" its machines are {', '.join(names)}"
        )
    return found


def checked(name: str, origin: str) -> str:
    if not re.fullmatch(NAME, name):
        raise UsageError(f"{origin} needs a short name of letters, digits and dashes, as in `desk`")
    return name


def _host() -> str:
    from socket import gethostname

    host = re.sub(r"[^\w-]+", "-", gethostname().partition(".")[0].lower())
    return host.strip("-")[:60] or "machine"


def _own_path() -> str:
    return os.path.join(locations.data_folder(), "machine")


def _state_path(vault: str) -> str:
    return os.path.join(vault, ".state", "machine")


def _listing(vault: str, name: str) -> str:
    return os.path.join(vault, FOLDER, f"{name}.txt")


def _line(path: str, number: int = 0) -> str:
    """A name or token from a file. One that is missing, hidden or damaged counts as none."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    words = files.decode(files.read(path), lenient=True).split()[number:]
    return words[0] if words and re.fullmatch(NAME, words[0]) else ""
