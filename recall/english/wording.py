"""The modality that a statement's own words suggest."""

import re
import unicodedata

from recall.english import negation, sentences

# Past one of these, a negation describes something: "Write functions THAT never throw".
_MAIN_CLAUSE_END = re.compile(
    r"\b(?:that|which|who|whose|when|whenever|where|while|if|unless|until|because|since|you|we"
    r"|they|and|but|so)\b|[(—–]"
)
_REQUIRES = re.compile(r"\b(?:always|must|never|mustn't)\b")


def plain(statement: str) -> str:
    """Lower case, with straight apostrophes and composed accents."""
    if not statement.isascii():
        statement = unicodedata.normalize("NFC", statement).replace("’", "'")
    return statement.lower()


def modality(statement: str) -> str:
    """The main clause decides the direction: "Use pnpm, never npm" requires, not forbids.

    Only a plain prohibition gets a `_not`, since the compiler negates whatever else has one.
    """
    text = re.sub(r'`[^`]*`|"[^"]*"', "code", plain(statement))
    opening = re.sub("^(?:you|we|they) ", "", sentences.first_clause(text))
    opening = _MAIN_CLAUSE_END.split(opening, maxsplit=1)[0]
    return negation.prohibition(opening) or ("must" if _REQUIRES.search(text) else "should")
