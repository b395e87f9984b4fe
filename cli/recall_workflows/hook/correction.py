"""What an agent is told when a prompt reads as a lasting correction. None of the prompt is kept."""

from collections.abc import Iterable

from recall.english.stop_words import STOPWORDS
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


def said_already(prompt: str, claims: Iterable[Claim]) -> Claim | None:
    """A claim whose words the prompt repeats, and does not turn round."""
    tokenizer, text = match.new_tokenizer(), " ".join(prompt[:_LONGEST_SAYING].split())
    said, empty = ({*match.stems(tokenizer, words)} for words in (text, " ".join(STOPWORDS)))
    as_rule = draft.to_claim(draft.Draft(text), HUMAN, "", ())
    for claim in claims:
        own = {*match.stems(tokenizer, claim.statement)} - empty
        repeats = own and len(own & said) >= _SHARE_OF_WORDS * len(own)
        if repeats and not conflicts.probable(as_rule, [claim]):
            return claim
    return None
