"""What a statement's words say: whether they forbid, and where the first sentence ends.

Frozen with the block version: a change here changes the bytes that teammates write.
"""

import re

CODE_SPAN = r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)"

_ANY_NEGATION = (
    r"\b(?:n[eoiu]|dont|cannot|avoid|refrain|stop|forbid|ban|prohibit|dis|off|jamais|kein"
    r"|out|away|clear|alone|un|as is|read.only|frozen|immutable)|n't"
)
_COMMAND = r"(?:never|do not|don'?t|avoid|refrain from|must not|mustn't|should not|shouldn't)"
_OPENING = (
    rf"\W*(?:(?:please|always|we|you|i) )*(?:{_COMMAND}|no|not|none|nothing|nobody|neither"
    r"|stop \w+ing|under no|forbid(?:den)?|banned|prohibit(?:ed)?|disallow(?:ed)?"
    r"|(?:stay|keep|steer) (?:out|away|off|clear)|hands off|keep .{1,60}? (?:out of|away from)"
    r"|leave .{1,60}? (?:alone|untouched|unchanged|as is)"
    r"|it(?:'s| is) (?:\w+ly )?(?:forbidden|prohibited|not allowed|not ok(?:ay)?)"
    r"|ne|non|não|nunca|jamais|nie|niemals|nicht|kein\w*|не|никогда|нельзя)(?![\w/.-])"
)
# "Make sure that you never", "Try not to": the words before the negation only urge it.
_URGING = (
    r"\W*(?:(?:please|always) )*(?:make sure|be sure|ensure|be careful|take care|try|remember"
    r"|(?:i|we) (?:want|need|would like) you)(?: that)?(?: you| we)?(?: to)? "
)
_CONDITION = r"\W*(?:when(?:ever)?|if|while|unless|once|in|on|for|inside|under|during|rule|note)\b"
_AFTER_CONDITION = (
    rf"(?:[,:] no(?! matter)|(?<! you)(?<! we)(?<! they)(?<!s) {_COMMAND}| never)(?![\w/-])"
)
_LATER_OPENING = rf"\W*(?:(?:please|we|you) )*(?:{_COMMAND}|not)(?![\w/-])(?! even| mind| ever\W*$)"
_VERDICT = (
    r"(?<![\w/-])(?:(?:must|should|shall|may) (?:not|never)|mustn't|shouldn't"
    r"|(?:is|are)(?: not|n't| never) (?:allowed|permitted|to be)"
    r"|(?:is|are) (?:\w+ly )?(?:forbidden|prohibited|banned|disallowed|discouraged|off.limits)"
    r"|(?:is|are|stays?) (?:read.only|frozen|immutable)"
    r")(?![\w/-])"
)
_NEGATED_VERB = (
    r"(?<![\w/-])(?<!the )(?:never|cannot|(?:is|are|do|does|can|will) not|\w+n't"
    r"|nicht|niemals|nie|jamais|nunca|никогда|нельзя)(?![\w/-])"
)
# These take a whole clause as their object, and a negation in it is not theirs.
_REPORTING = r"\W*(?:claim|assume|say|pretend|suppose|presume|report|tell|state|conclude|think) "
_NEGATED_CJK = (
    "不要|不得|不能|不可|不准|不应|禁止|勿|避免"
    "|ないで|ないこと|しない|いけ(?:ない|ません)|금지|마세요|말 것"
)
_CLAUSE_BREAK = r"[,;:.!?]\s|[(—–]| - | (?:and|but|so) "
_SUBORDINATE = (
    r"\b(?:that|which|who|whose|when|whenever|where|while|if|unless|until|because|since"
    r"|you|we|they)\b"
)
_RELATIVE_IN_SUBJECT = r" (?:that|which|who) (?:is|are|was|were|has|have) .*?(?= must | should )"
_DIRECTIVE = (
    r"(?i)\b(?:always|must|should|only|prefer)\b|^(?:use|run|keep|write|add|put|make|check|test"
    r"|call|name|pin|set|ask|follow|update|commit|install|build|format|return|store|log) "
)
_DESCRIPTION = (
    r"(?i)\W{0,200}(?:(?:the|an?|this|these|that|it|its|there|our|they)\b"
    r"|(?:\S+ ){1,3}(?:is|are|was|were|has|have) )"
)
_EXCEPTION = (
    r"(?i)(?:^|[.!?] )\W*(?:but|only|however|otherwise|if|when|not|though|although|yet|first)\b"
    r"|\b(?:except\w*|unless|provided|as long as|only (?:if|when|after|with|on|in|for))\b"
    r"|但|除非|ただし"
)
_PROVISO = (
    r"(?i)\b(?:ask|before|after|until|unless|except|if|when|whenever|without|but"
    r"|only (?:with|on|in|for))\b"
)
_ABBREVIATION = (
    r"(?i)(?:^|[\s(])(?:(?:\w\.)*\w|\d+|etc|vs|cf|approx|incl|excl|esp|resp|no|nr|fig|sec|min|max"
    r"|ver|mr|mrs|ms|dr|prof|st|inc|ltd|co|corp|al)$|\.$"
)


def forbids(text: str) -> bool:
    """Whether `text` is a prohibition as it stands, so that negating it would turn it round.

    "Use pnpm, never npm" is. "Commit code that does not build" is not: its negation only
    describes the code.
    """
    plain = text.lower().replace("’", "'")
    if plain.isascii() and not re.search(_ANY_NEGATION, plain):
        return False  # Most rules end here, and the long patterns are never compiled.
    plain = re.sub(CODE_SPAN + r'|"[^"]*"', "x", plain)
    if re.match(_OPENING, plain) or (not plain.isascii() and re.search(_NEGATED_CJK, plain)):
        return True
    if urging := re.match(f"(?:{_URGING})+", plain):
        return forbids(plain[urging.end() :])
    if re.match(_REPORTING, plain):
        plain = re.sub(f"^.*?(?={_CLAUSE_BREAK}|$)", "x", plain, count=1)
    if re.match(_CONDITION, plain) and re.search(_AFTER_CONDITION, plain):
        return True
    for number, clause in enumerate(re.split(_CLAUSE_BREAK, plain)):
        if number and re.match(_LATER_OPENING, clause):
            return True
        main = re.sub(f"^(?:you|we|they) |{_RELATIVE_IN_SUBJECT}", "", clause)
        main = re.split(_SUBORDINATE, main, maxsplit=1)[0]
        if re.search(_VERDICT, main) or (number == 0 and re.search(_NEGATED_VERB, main)):
            return True
    return False


def directs(text: str) -> bool:
    """Whether `text` plainly tells the reader what to do."""
    return bool(re.search(_DIRECTIVE, text))


def describes(text: str) -> bool:
    """Whether `text` says how things are, and not what to do."""
    return bool(re.match(_DESCRIPTION, text)) and not directs(text) and not forbids(text)


def qualifies(rest: str) -> bool:
    """Whether `rest` takes back some of the sentence before it."""
    return bool(re.search(_EXCEPTION, rest))


def provisos(text: str) -> set[str]:
    """The words by which `text` holds only at times, or on a condition."""
    return {word.lower() for word in re.findall(_PROVISO, text)}


def first_sentence(text: str) -> str:
    """The first sentence; all of `text` where its end is in doubt."""
    if text.isascii() and not re.search(r"[.!?] ", text):
        return text
    masked = re.sub(CODE_SPAN, lambda span: "X" * len(span[0]), text)
    for stop in re.finditer(r"[.!?](?= )|[。！？]", masked[:2000]):
        before, after = masked[: stop.start()], masked[stop.end() :].lstrip()
        if stop[0].isascii() and (after[:1].islower() or before.endswith(" ")):
            continue
        if stop[0] == "." and re.search(_ABBREVIATION, before[-20:]) and not _is_number(before):
            continue
        if _closed(before):
            return text[: stop.end()]
    return text


def _is_number(before: str) -> bool:
    """A number ends a sentence, unless it numbers a list as in "Steps: 1. Build 2. Ship"."""
    listed = re.search(r"(?:^|[:;] )\d+(?:\. |$)", before)
    return not listed and bool(re.search(r" \d+$", before[-20:]))


def _closed(text: str) -> bool:
    pairs = zip("([“（「", ")]”）」", strict=True)
    balanced = all(text.count(left) <= text.count(right) for left, right in pairs)
    return balanced and text.count('"') % 2 == 0 and text.count("**") % 2 == 0
