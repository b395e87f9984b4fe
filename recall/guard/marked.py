"""A rule as lower-case sentences, with one character in the place of each piece of code."""

import re

from recall.english import sentences, wording
from recall.guard import spans

_FIRST, _MOST = 0xE000, 0x1000
CODE = "[\ue000-\uefff]"
AND = r"(?:,? (?:or|and|nor|and/or) |, | ?/ ?)"
CODES = rf"{CODE}(?:{AND}{CODE})*"

_FENCE = re.compile(r"(?ms)^[ \t]*(```+|~~~+)[^\n]*\n(.*?)(?:^[ \t]*\1|\Z)")
_SPAN = re.compile(r"(`+)(.+?)\1")
_ITEM = re.compile(r"\n\s*\n|(?:^|\n)[ \t>]*(?:[-*+]|\d+[.)]) (?:\[.\] )?|\n(?=\s*\|)")
_BRANCHES = ("main", "master", "develop", "trunk")

# Someone who types a rule in a shell leaves the backticks out.
_LEAD = (
    r"(?i:\b(?:run|running|use|using|call|edit|modify|commit|never|not|no|instead of|with"
    rf"|files (?:in|under))) |{CODE}{AND}"
)
_ENGLISH = (
    "a|after|again|and|as|at|because|before|but|by|commands?|directly|first|for|from|here|if|in"
    "|instead|is|it|locally|manually|never|not|on|or|rather|since|so|the|then|to|unless|until|when"
    "|with|without|yourself|hooks|tests|checks|scripts"
)
_WORD = r"[\w./:=@*-]*[\w/*]"
_BARE = re.compile(
    rf"""({_LEAD})(?:"([^"]+)"|'([^']+)'(?!\w)|({_WORD})((?: (?!(?:{_ENGLISH})\b){_WORD})*))"""
)


class Marked:
    """`fenced` has the lines of its code blocks, which the sentences leave out."""

    def __init__(self, statement: str) -> None:
        self._spans: list[str] = []
        statement = re.sub(CODE, " ", statement)
        self.fenced = [
            text
            for fence in _FENCE.finditer(statement)
            for line in fence[2].replace("\\\n", "").splitlines()
            if (text := re.sub(r"(?:^|\s)#.*", "", line).strip())
        ]
        self.sentences: list[str] = []
        for item in _ITEM.split(_FENCE.sub("\n\n", statement)):
            text = _SPAN.sub(lambda found: self._mark(found[2].strip()), " ".join(item.split()))
            text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text)
            text = re.sub(r"\*\*|(?<![\w/.])[*_](?=\w)|(?<=[\w.!])[*_](?![\w/.])", "", text)
            text = wording.plain(self._with_bare_code(text))
            for sentence in sentences.split(text, any_case=True):
                self.sentences.append(re.sub(r"^[^\w\ue000-\uefff]+|[\s.!|]+$", "", sentence))
        self.text = ". ".join(self.sentences)

    def spans(self, text: str) -> list[str]:
        """The code that stands in a part of the sentences."""
        return [self._spans[ord(mark) - _FIRST] for mark in re.findall(CODE, text)]

    def _mark(self, span: str) -> str:
        if span in _BRANCHES or len(self._spans) == _MOST:
            return span
        self._spans.append(span)
        return chr(_FIRST + len(self._spans) - 1)

    def _with_bare_code(self, text: str) -> str:
        at = 0
        while found := _BARE.search(text, at):
            lead, double, single, first, rest = found.groups("")
            name, span = first.lower(), double or single
            is_run = lead.lower().startswith("run")
            is_meant = is_run or name not in spans.ALSO_WORDS
            # A capital makes it a product's name, which takes no words: "use Python 3.12".
            if name in spans.PROGRAMS and is_meant and (name == first or not rest):
                span = name + rest
            elif set(name.split("/")) <= spans.PROGRAMS - spans.ALSO_WORDS:
                span = name.partition("/")[0]
            elif first.startswith("--") or re.search(r"\w/$|/\*|\w\.[a-z]{2}|^\.\w", first):
                span = first + rest if is_run else first
            at = found.end(1)
            if span and not re.search(CODE, span) and len(self._spans) < _MOST:
                end = at + len(span) + (0 if first else len("''"))
                text = text[:at] + self._mark(span) + text[end:]
        return text
