"""Where a pack comes from. A source is checked alike whether it was typed or came with a clone."""

import os
import re
from typing import NamedTuple
from urllib.parse import unquote

from recall import credentials, locations, paths
from recall.errors import Refused
from recall.locations import PROJECT_FACTS
from recall.vault import layers

SHIPPED = ("safe-git",)
WINDOWS_DEVICE = r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?"

_LONGEST = 1000
_HOST = r"(?:\w[^\s/@]*@)?(?:\w[\w.-]*|\[[\w:.]+\])"
_REMOTE = rf"(?:(?:https?|ssh|git)://{_HOST}(?::\d+)?/[^?#]*|{_HOST}:(?![:-]|//)[^?#]+)"
_NOT_A_PATH = r"(?![A-Za-z]:[/\\])[^/\\]*:"
_REF = r"(?!.*(?:\.\.|@\{))\w[^\s:*?\[\\~^]*"


class Source(NamedTuple):
    """`url` may also be a shipped pack's name, or a path: from the repo's top, or under `~`."""

    url: str
    ref: str = ""
    folder: str = PROJECT_FACTS

    @property
    def is_shipped(self) -> bool:
        return self.url in SHIPPED

    @property
    def is_local(self) -> bool:
        return not self.is_shipped and not re.match(_NOT_A_PATH, self.url)

    def address(self, top: str) -> str:
        """What git is given."""
        if not self.is_local:
            return self.url
        path = os.path.normpath(os.path.join(top, os.path.expanduser(self.url)))
        if paths.inside(os.path.realpath(path), os.path.realpath(locations.personal_vault())):
            raise Refused(f"{self.url} is your personal vault; share rules from a project's repo")
        return path

    def __str__(self) -> str:
        folder = "" if self.folder == PROJECT_FACTS else f", folder {self.folder or '.'}"
        return self.url + (f" at {self.ref}" if self.ref else "") + folder


def typed(url: str, ref: str, folder: str, top: str) -> Source:
    """The source as it is committed: with no login, and with no path of the user's home."""
    url = re.sub(r"^(https?://)[^/]*@", r"\1", url)
    url = re.sub(r"^(\w+://[^/:@]*):[^/]*@", r"\1@", url)
    if url.startswith("file:///"):
        url = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(url.removeprefix("file://")))
    parts = [part for part in folder.replace(os.sep, "/").split("/") if part not in ("", ".")]
    source = checked(Source(url, ref, "/".join(parts)))
    if not source.is_local:
        return source
    path = os.path.expanduser(url)
    if os.path.isabs(path):
        return source._replace(url=paths.shown(os.path.normpath(path)))
    relative = os.path.relpath(os.path.abspath(path), top).replace(os.sep, "/")
    return source._replace(url=relative if relative.startswith(".") else f"./{relative}")


def checked(source: Source) -> Source:
    """Raises unless git can only read the source as an address, a ref and a folder."""
    url, ref, folder = source
    if not "".join(source).isprintable() or max(map(len, source)) > _LONGEST:
        problem = "the URL, ref or folder is too long, or holds a control character; correct it"
    elif kind := credentials.kind_in(" ".join(source)):
        problem = f"the URL holds what looks like {kind}; let git's credential helper supply that"
    elif url[:1] in ("", "-") or not (
        source.is_shipped or source.is_local or re.fullmatch(_REMOTE, url)
    ):
        problem = (
            f"`{re.split('[?#]', url)[0]}` is not a plain git URL; give an https, ssh or git URL"
            f" with no query, a path, or {' or '.join(SHIPPED)}"
        )
    elif ref and not re.fullmatch(_REF, ref):
        problem = f"`{ref}` is not a ref; name a branch, a tag or a commit"
    elif ".." in folder.split("/") or folder.startswith(("/", "./")):
        problem = f"`{folder}` is outside the pack's repository; name a folder from its top"
    elif source.is_shipped and source != Source(url):
        problem = f"{url} comes with recall; leave out --ref and --folder"
    else:
        return source
    raise Refused(problem)


def name_for(source: Source, top: str) -> str:
    """The repository's own name, as a pack's."""
    address = re.sub(r"[/\\]?(?:\.git)?[/\\]*$", "", source.address(top))
    last = re.split(r"[/\\:]", address)[-1].lower()
    return re.sub(r"[^a-z0-9._]+", "-", last)[:40].strip("-._")


def check_name(name: str) -> None:
    if not layers.is_pack_name(name) or re.fullmatch(WINDOWS_DEVICE, name):
        raise Refused(
            f"`{name}` cannot name a pack; give --name, with up to 40 small letters, digits"
            " and hyphens"
        )
