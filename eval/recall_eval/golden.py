"""The golden file's format: one query a line, with what it should find. Bytes in, bytes out."""

import codecs
import json
import re
from dataclasses import dataclass
from datetime import date

from recall import slips
from recall.errors import BadEvalInput, did_you_mean

DEFAULT_FILE = "docs/recall-eval.jsonl"
HIT, PARAPHRASE, SYNONYM, TOKENIZATION, MISSING_SOURCE = NOTES = (
    "hit",
    "paraphrase",
    "synonym",
    "tokenization",
    "missing-source",
)


@dataclass(frozen=True)
class GoldenQuery:
    """One golden query. `line` is 0 for an entry that is not in the file yet."""

    q: str
    expect: tuple[str, ...]
    note: str
    added: date
    redacted: bool = False
    line: int = 0


def fault(line: int, cause: str) -> BadEvalInput:
    """The error for an entry. It never quotes the query, which may be what must be redacted."""
    return BadEvalInput(f"eval: line {line}: {cause}" if line else f"eval: {cause}")


def lines(data: bytes) -> list[tuple[int, bytes]]:
    """The number and bytes of each line that is not blank."""
    numbered = enumerate(data.removeprefix(codecs.BOM_UTF8).split(b"\n"), 1)
    return [(number, raw) for number, raw in numbered if raw.strip()]


def parse(data: bytes) -> list[GoldenQuery]:
    """Every entry of a file. Raises BadEvalInput at the first fault."""
    entries: dict[str, GoldenQuery] = {}
    for number, raw in lines(data):
        entry = parse_line(raw, number)
        if entry.q in entries:
            raise fault(number, f"duplicate `q` of line {entries[entry.q].line}; keep one of them")
        entries[entry.q] = entry
    return list(entries.values())


def parse_line(raw: bytes, number: int) -> GoldenQuery:
    try:
        fields = json.loads(raw.decode())
    except UnicodeDecodeError:
        raise fault(number, "not UTF-8 text; save the file as UTF-8") from None
    except (ValueError, RecursionError):
        _, cause = slips.find(slips.JSON, raw.decode(), 1) or (1, "write one object a line")
        raise fault(number, f"not valid JSON; {cause}") from None
    if not isinstance(fields, dict):
        raise fault(number, "not a JSON object; give it `q`, `expect` and `added`")
    for key in ("q", "expect", "added"):
        for other in () if key in fields else fields:
            if hint := did_you_mean(other, [key]):
                raise fault(
                    number, f"`{key}` is missing, and `{other}` is unknown{hint}; rename it"
                )
    q, expect, note = fields.get("q"), fields.get("expect"), fields.get("note", HIT)
    if not is_text(q):
        raise fault(number, "`q` must be text that is not blank")
    if not (isinstance(expect, list) and expect and all(map(is_text, expect))):
        raise fault(number, '`expect` must be a list of one or more paths, such as ["docs/a.md"]')
    if note not in NOTES:
        hint = did_you_mean(str(note), NOTES)
        raise fault(number, f"`note` must be one of {', '.join(NOTES)}{hint}")
    added = _date(fields.get("added"), number)
    redacted = fields.get("redacted") is True
    return GoldenQuery(fields["q"], tuple(expect), note, added, redacted, number)


def is_text(value: object) -> bool:
    """Whether `value` is a string that is not blank and that UTF-8 can hold."""
    return (
        isinstance(value, str) and bool(value.strip()) and not re.search("[\ud800-\udfff]", value)
    )


def _date(value: object, number: int) -> date:
    try:
        if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            return date.fromisoformat(value)
    except ValueError:
        pass
    raise fault(number, "`added` must be a date, written YYYY-MM-DD")


def fields_of(entry: GoldenQuery) -> dict[str, object]:
    fields = {
        "q": entry.q,
        "expect": list(entry.expect),
        "note": entry.note,
        "added": entry.added.isoformat(),
    }
    return {**fields, "redacted": True} if entry.redacted else {**fields}


def appended(data: bytes, entry: GoldenQuery) -> bytes:
    """`data`, unchanged, and then the entry's line, with the line ends that the file uses."""
    end = b"\r\n" if b"\r\n" in data else b"\n"
    unfinished = data.removeprefix(codecs.BOM_UTF8) and not data.endswith(b"\n")
    line = json.dumps(fields_of(entry), ensure_ascii=False)
    # Some readers of JSON lines also split at these.
    line = re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", line)
    return data + (end if unfinished else b"") + line.encode() + end


def without(data: bytes, numbers: set[int]) -> bytes:
    """`data` less those lines. Every other byte stays."""
    body = data.removeprefix(codecs.BOM_UTF8)
    numbered = enumerate(re.findall(rb"[^\n]*\n|[^\n]+", body), 1)
    kept = b"".join(raw for number, raw in numbered if number not in numbers)
    return data[: len(data) - len(body)] + kept
