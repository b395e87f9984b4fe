"""Malformed globs in the frontmatter of a rule file."""

import os
from collections.abc import Iterator

from recall import glob_faults
from recall.finding import Finding
from recall.instructions import rule_files

_SHOWN = 200


def of_file(top: str, name: str, text: str) -> Iterator[Finding]:
    for glob in rule_files.scope_of(name, text).globs:
        if cause := glob_faults.fault(glob):
            line = text[: max(0, text.find(glob))].count("\n") + 1
            message = f"the glob `{glob[:_SHOWN]}` {cause}"
            yield Finding(os.path.join(top, name), line, glob_faults.CODE, message)
