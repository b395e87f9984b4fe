"""Findings as the workflow commands that GitHub Actions turns into annotations."""

from collections.abc import Iterable

from recall.finding import Finding
from recall_cli import output

_IN_MESSAGE = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
_IN_PROPERTY = _IN_MESSAGE | {ord(character): f"%{ord(character):02X}" for character in ":,"}


def annotate(findings: Iterable[Finding], top: str) -> None:
    for finding in findings:
        fields = output.finding_fields(finding, top)
        place = {"file": fields["path"], "line": finding.line, "title": f"recall {finding.code}"}
        properties = ",".join(f"{k}={str(v).translate(_IN_PROPERTY)}" for k, v in place.items())
        output.say(f"::{fields['level']} {properties}::{finding.message.translate(_IN_MESSAGE)}")
