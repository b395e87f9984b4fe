"""What the compiler needs to know of an agent. The adapters supply it, as data."""

from __future__ import annotations

from typing import NamedTuple


class Reader(NamedTuple):
    """Names are relative to the repo's top, with `/` between their parts."""

    name: str
    file: str = ""
    """The file that gets the block, unless the agent already loads one that has it."""
    header: str = ""
    """The frontmatter that `file` needs."""
    slots: tuple[tuple[str, ...], ...] = ()
    """What it loads: of each slot, the first name that exists. `*` covers a folder of rules."""
    fallback: str = ""
    """A file that it loads only while its own files say nothing."""
    imports: bool = False
    cut_at: int = 0
    """The characters that arrive of one file; 0 is no limit."""
    scoped_file: str = ""
    """The file for the rules on one set of globs, with `{}` for a name made from them."""
    scoped_header: str = ""
    """Its frontmatter: `{commas}` is `a,b`, and `{items}` is a YAML list on lines of its own."""
    loader: tuple[str, str] | None = None
    """The name and text of a settings file without which the agent does not load `file`."""
    pages: bool = False
    """Whether it gets an index of the claims and a page for each topic, in the vault."""
