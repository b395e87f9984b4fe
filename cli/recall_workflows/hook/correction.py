"""What an agent is told when a prompt reads as a lasting correction. None of the prompt is kept."""

import re
from collections.abc import Iterable

from recall.english import negation, wording
from recall.english.stop_words import FILLER, STOPWORDS
from recall.relevance import match
from recall.vault import conflicts, draft
from recall.vault.claim import HUMAN, Claim

RECORD = (
    "From recall: if the user has just stated a lasting rule or preference, record it now for every"
    ' agent: `recall remember "RULE" --why "REASON"`. Add `--guard`, or a flag such as'
    " `--deny-command`, if a check can enforce it, and `--global` if it is for all their repos."
)
KNOWN = (
    "From recall: what the user has just said is on record. Keep to it. If they are changing it,"
    ' run `recall edit ID --text "RULE"`.'
)

_SHARE_OF_WORDS = 0.8
_LONGEST_SAYING = 2000
_CLAUSE_END = re.compile(r"[,;:.!?](?: |$)| [-\u2013\u2014]+ | (?:and|but|because) ")
_NO_SUBJECT = " ".join([*STOPWORDS, *FILLER, *negation.WORDS, "again ever here now repo project"])


def said_already(prompt: str, claims: Iterable[Claim]) -> Claim | None:
    """A claim whose words the prompt repeats, and neither turns round nor adds to.

    In doubt there is none: the agent is then asked to record the rule, and still sees the claim.
    """
    tokenizer, text = match.new_tokenizer(), " ".join(prompt[:_LONGEST_SAYING].split())
    empty = {*match.stems(tokenizer, _NO_SUBJECT)}

    def clauses(saying: str) -> list[list[tuple[bool, str]]]:
        """The words of each clause, each with whether that clause is negated."""
        return [
            [(negation.negates(part), w) for w in match.stems(tokenizer, part) if w not in empty]
            for part in _CLAUSE_END.split(wording.plain(saying))
        ]

    said, as_rule = clauses(text), draft.to_claim(draft.Draft(text), HUMAN, "", ())
    for claim in claims:
        own = {word for clause in clauses(claim.statement) for word in clause}
        # What leads up to the rule, such as "I told you to", is no part of it.
        heard = {
            word
            for clause in said
            for word in clause[next((at for at, w in enumerate(clause) if w in own), len(clause)) :]
        }
        repeats = own and len(own & heard) >= _SHARE_OF_WORDS * max(len(own), len(heard))
        if repeats and not conflicts.probable(as_rule, [claim]):
            return claim
    return None
