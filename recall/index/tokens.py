"""The one tokenizer: text, queries and snippets all get their words here.

FTS5's own C tokenizer does the cutting and stemming. `expand` first rewrites what that cannot
cut: CJK runs, camelCase and names such as C++.
"""

from __future__ import annotations

import apsw

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

_UNSTEMMED = ("unicode61", "remove_diacritics", "2")
FTS5_TOKENIZE = " ".join(("porter", *_UNSTEMMED))

_FIRST_CJK = "\u3040"
_CJK_RUN = (
    "[\u3041-\u3096\u30a1-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
    "\U00020000-\U000323af]+"
)
_SUFFIXES = ((b"++", "plusplus"), (b"#", "sharp"))
_LONGEST_IDENTIFIER = 80

# Searching a text's shape with bytes.find is several times quicker than a regular expression,
# and keeps `re` off the path of a warm search.
_SHAPES = (
    b" " * 48 + b"0" * 10 + b" " * 7 + b"A" * 26 + b" " * 6 + b"a" * 26 + b" " * 133
)  # fmt: skip
_HUMPS = (b"aA", b"0Aa", b"AAaa")


class Tokenizer:
    """Cuts text as the index does. It borrows the tokenizers of any open connection."""

    def __init__(self, db: apsw.Connection) -> None:
        self._plain = db.fts5_tokenizer(_UNSTEMMED[0], list(_UNSTEMMED[1:]))
        self._porter = db.fts5_tokenizer("porter", list(_UNSTEMMED))

    def words(self, text: str) -> list[str]:
        """The words of `text` in lower case, without accents."""
        return _cut(self._plain, text)

    def stems(self, text: str) -> str:
        """The stems of `text`, joined by spaces."""
        return " ".join(_cut(self._porter, text))

    def spans(self, data: bytes) -> list[tuple[int, int, str]]:
        """Each stem of UTF-8 text, after its word's first and last byte offsets."""
        return self._porter(  # type: ignore[return-value]
            data, apsw.FTS5_TOKENIZE_DOCUMENT, None, include_colocated=False
        )


def _cut(tokenizer: apsw.FTS5Tokenizer, text: str) -> list[str]:
    return tokenizer(  # type: ignore[return-value]
        text.encode(errors="replace"),
        apsw.FTS5_TOKENIZE_DOCUMENT,
        None,
        include_offsets=False,
        include_colocated=False,
    )


def expand(text: str) -> str:
    """`text` as it is indexed. What is added goes at the end, so that it breaks no phrase."""
    text = composed(text)
    data = text.encode(errors="replace")
    shape = data.translate(_SHAPES)
    added = [parts(name) for name in _identifiers(data, shape)]
    added += [spelling for _, _, spelling in _symbol_names(data, shape)]
    if not text.isascii():
        # With its last character added, each character of a run starts a token.
        added += [run[0][-1] for run in cjk_runs(text) if len(run[0]) > 1]
        text = bigrams(text)
    return " ".join((text, *added)) if added else text


def composed(text: str) -> str:
    """`text` with its accents composed, and each letter in its usual width."""
    if text.isascii():
        return text
    from unicodedata import normalize

    # Not NFKC for all: it would glue the letters of a sign such as ™ to the word before.
    pieces, done = [], 0
    for run in odd_width_runs(text):
        pieces += [text[done : run.start()], normalize("NFKC", run[0])]
        done = run.end()
    return normalize("NFC", "".join(pieces) + text[done:])


def odd_width_runs(text: str) -> list[re.Match[str]]:
    """The runs of full-width letters and digits, and of half-width kana and Hangul."""
    if b"\xef" not in text.encode(errors="replace"):  # Their first byte in UTF-8.
        return []
    import re

    return list(re.finditer("[０-９Ａ-Ｚａ-ｚ\uff66-\uffdc]+", text))


def is_cjk(word: str) -> bool:
    return word >= _FIRST_CJK and bool(cjk_runs(word))


def cjk_runs(text: str) -> list[re.Match[str]]:
    # In UTF-8, only characters from U+3000 up start with these bytes.
    if text.isascii() or not text.encode(errors="replace").translate(None, _BELOW_CJK):
        return []
    import re

    return list(re.finditer(_CJK_RUN, text))


_BELOW_CJK = bytes(range(0xE3))


def bigrams(text: str) -> str:
    """`text` with each CJK run, which has no spaces to cut at, as its overlapping pairs."""
    pieces, done = [], 0
    for run in cjk_runs(text):
        characters = run[0]
        pieces.append(text[done : run.start()])
        pieces += [characters[at : at + 2] for at in range(max(1, len(characters) - 1))]
        done = run.end()
    return " ".join((*pieces, text[done:]))


def identifiers(data: bytes) -> list[str]:
    """The camelCase words of UTF-8 text."""
    return _identifiers(data, data.translate(_SHAPES))


def _identifiers(data: bytes, shape: bytes) -> list[str]:
    found = {}
    for hump in _HUMPS:
        at = shape.find(hump)
        while at >= 0:
            start, end = shape.rfind(b" ", 0, at) + 1, shape.find(b" ", at)
            end = len(shape) if end < 0 else end
            if end - start <= _LONGEST_IDENTIFIER:
                found[start] = data[start:end].decode()
            at = shape.find(hump, end)
    return [found[start] for start in sorted(found)]


def parts(identifier: str) -> str:
    """`HTTPHealthCheck` as `HTTP Health Check`."""
    shape = identifier.encode().translate(_SHAPES)
    marked = shape.replace(b"aA", b"a|").replace(b"0A", b"0|").replace(b"Aa", b"|a")
    words, start = [], 0
    while (end := marked.find(b"|", start + 1)) > 0:
        words.append(identifier[start:end])
        start = end
    return " ".join((*words, identifier[start:]))


def symbol_names(data: bytes) -> list[tuple[int, int, str]]:
    """Names such as C++ and F# in UTF-8 text: their byte offsets, and a spelling in letters."""
    return _symbol_names(data, data.translate(_SHAPES))


def _symbol_names(data: bytes, shape: bytes) -> list[tuple[int, int, str]]:
    found = []
    for suffix, spelling in _SUFFIXES:
        at = data.find(suffix, 1)
        while at > 0:
            end = at + len(suffix)
            if shape[at - 1 : at] in b"aA" and shape[end : end + 1] not in (b"a", b"A"):
                start = shape.rfind(b" ", 0, at) + 1
                found.append((start, end, data[start:at].decode().lower() + spelling))
            at = data.find(suffix, end)
    return found
