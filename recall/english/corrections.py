"""Whether a prompt states a lasting rule, as opposed to steering the task at hand.

This runs on every prompt in a new process, so it imports nothing. It looks for the ways in which
English says that something holds beyond now. A few of them are enough alone. The others are hints,
of which it takes two kinds: a whole project, every case, a group's habit, a complaint, an order.
"""

_LONGEST_PROMPT, _MOST_SENTENCES = 4000, 30
_SURE, _ORDER, _COMPLAINT = "sure", "order", "complaint"


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(f" {phrase.strip()} " for phrase in text.split("|"))


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FROM_NOW = _phrases(
    """from now on|from here on|from this point|from today|going forward|moving forward|henceforth|
    in future|in the future ,|future reference|for the future|next time ,|next time you|
    , permanently|, for good|future sessions|later sessions|every session|as a rule|general rule|
    rule of thumb|standing rule|ground rule|hard rule|standing instruction|house rule|house style|
    team rule|a habit|no exceptions|ever again|never again|you ever|dont ever|not ever|, ever ,|
    for later ,|new rule|convention is|convention here|unless i say|unless i ask|unless told|
    must always|must never|you should always|you should never"""
)
_OPENINGS = _phrases(
    """remember that|remember this|remember ,|remember we|remember i|remember im|remember our|
    make a note|decision ,|rule ,|in the future|in general|whenever you|any time you|anytime you|
    every time you|no more|by default ,|when i ask|when i say|for anything|for any|for every"""
)
_SAID_BEFORE = _phrases(
    """told you before|ive told you|i have told you|ive asked you|said this before|said it before|
    you keep|how many times|keep telling|keep having to|mentioned this|mentioned before|
    asked you before|this again ,|tell you again|repeat myself|repeating myself|for the last time|
    time youve|time you have|been over this|talked about this|keep saying|keep asking|
    keep reminding|shouldnt have to"""
)
_COMPLAINS = _phrases(
    """again ,|tired of|sick of|youve|you put|you forgot|you did|you wrote|you always|you never|
    a few times|several times|twice|earlier|last time|is the second|is the third"""
)
_NOW_ONLY = _phrases(
    """for now|this once|this time|right now|just this|just here|for this one|for today|yet ,|
    temporarily|for the moment|while i|until i|until we|this run|this task|this session|this pr"""
)
_EVERY_CASE = _phrases(
    """every|any|all|each|anytime|whenever|everywhere|anywhere|everything|anything|throughout|
    by default|in general|generally|always|never|ever|when you|when writing|when adding|
    later on"""
)
_CUSTOM = _phrases(
    """our convention|the convention|a convention|by convention|policy ,|our policy|as policy|
    our standard|the standard|our style|our rule|the rule|a rule that|my preference|how we|way we|
    applies to|applies across|goes for|stay that way|keep it that way|keep in mind|bear in mind|
    permanent|my default|our default|a must|thats required|is mandatory|is banned|is forbidden"""
)
_PLACES = _words(
    "repo repos repository codebase project projects team company org monorepo shop code app"
)
_CHOICES = _words("decided agreed chose settled standardised standardized banned")
_OPENERS = _words("please pls ok okay also and but oh so btw fyi no nope well hey just actually")
_PRESCRIBES = _words(
    """dont not no never shouldnt mustnt avoid should must only instead rather prefer use stick
    sure want needs gets"""
)
_STATES = _words("are go get live start end come belong need must should never always use stay")
# After "we", these tell of one event or of a plan, and not of a habit.
_NOT_HABITS = _words(
    """need have had has are were was can could should might may will would did didnt just got get
    saw see lose lost want think know seem found ran hit still now already went made said cant
    couldnt wont havent must took broke left came sent built wrote , really probably"""
)
_TROUBLE = _words(
    """error fails failing failed broken broke breaks crash crashes crashing bug why slow hangs
    wrong missing throws throwing keeps stuck flaky doesnt isnt wont"""
)
_TASKS = _words(
    """add fix find rename update delete remove show list move convert replace implement create
    check search migrate bump upgrade refactor explain change set get support enable"""
)
_POINTERS = _words("the this that these those it its a an there is was")
_ASKS = _words("how why what which where who whats should does did is are can could")
_NOT_ORDERS = _words("mind seen heard been had got was on the a an thought")
_BREAKS = str.maketrans(
    dict.fromkeys(",:;()—–", " , ") | dict.fromkeys("'’*", "") | {"!": ".", "…": ".", "\t": " "}
)


def is_lasting(prompt: str) -> bool:
    """Whether a prompt holds a correction or a preference that is meant for later tasks too."""
    found = _sentences(prompt)
    marks = [_marks(words) for words, asks in found if not asks]
    if any(map(_enough, marks)):
        return True
    text = f" {' , '.join(' '.join(words) for words, _ in found)} , "
    if _has(text, _NOW_ONLY):
        return False
    # A rule and its reach are often two sentences. In a long text, two hints meet by chance.
    neighbours = (marks[at - 1] | marks[at] for at in range(1, len(marks)))
    return _has(text, _SAID_BEFORE) or (
        "\n" not in prompt.strip() and any(map(_enough, neighbours))
    )


def states_rule(sentence: str) -> bool:
    """Whether this very sentence says what is to last, and so could become a claim."""
    return any(_enough(_marks(words)) for words, asks in _sentences(sentence) if not asks)


def _enough(marks: set[str]) -> bool:
    return _SURE in marks or (len(marks) > 1 and marks != {_ORDER, _COMPLAINT})


def _sentences(prompt: str) -> list[tuple[list[str], bool]]:
    """The words of each sentence, and whether it is a question. Quotes and code are left out."""
    text = " ".join(prompt[:_LONGEST_PROMPT].lower().split("```")[::2])
    found = []
    for line in text.replace("“", '"').replace("”", '"').split("\n"):
        if line.lstrip().startswith(">"):
            continue
        for mark in '`"':
            line = " it ".join(line.split(mark)[::2]) if line.count(mark) % 2 == 0 else line
        line = f"{line} ".translate(_BREAKS).replace(" - ", " , ").replace("? ", " ?. ")
        for sentence in line.split(". "):
            words = [word.rstrip(".") for word in sentence.replace("..", " , ").split()]
            words = [word for word in words if word not in ("", "-")]
            if words[:2] in (["can", "you"], ["could", "you"], ["would", "you"]):
                words = [word for word in words[2:] if word != "?"]  # A polite order.
            if words:
                found.append((words, words[-1] == "?" or (words[0] in _ASKS and "," not in words)))
    return found[:_MOST_SENTENCES]


def _marks(words: list[str]) -> set[str]:
    """The kinds of sign, in one sentence, that it is meant to last."""
    text = f" , {' '.join(words)} , "
    if _has(text, _FROM_NOW):
        return {_SURE}
    if _has(text, _NOW_ONLY):
        return set()
    clauses = [_without_openers(clause.split()) for clause in text.split(" , ")]
    clauses = [clause for clause in clauses if clause]
    if any(map(_is_standing_order, clauses)):
        return {_SURE}
    commands = any(clause[0] in _PRESCRIBES for clause in clauses)
    if not (commands or _TROUBLE.isdisjoint(words)):
        return set()
    # In "rename it across the codebase", the reach is that of one task.
    said = [word for clause in clauses if clause[0] not in _TASKS for word in (*clause, ",")]
    text = f" {' '.join(said)} "
    signs = {
        "project": _names_project(said),
        "custom": _has(text, _CUSTOM),
        "every case": _has(text.replace(" all the ", " "), _EVERY_CASE),
        "general": any(map(_is_general, clauses)),
        _COMPLAINT: _has(text, _COMPLAINS) or _tells_what_you_did(words),
        _ORDER: not _PRESCRIBES.isdisjoint(said) and not (said and said[0] in _POINTERS),
    }
    if signs["every case"] and {"never", "always"} >= _PRESCRIBES.intersection(said):
        signs[_ORDER] = False  # One word is one sign.
    # "Here" is mostly a place in the code. After a subject and before a habit, it is the project.
    states = signs["general"] or not {"uses", "goes", "gets", "lives"}.isdisjoint(said)
    signs["project"] = signs["project"] or (states and "here" in said)
    voices = {_voice(words, at) for at in range(len(words))}
    return {name for name, present in signs.items() if present} | voices - {""}


def _is_standing_order(clause: list[str]) -> bool:
    """As in "never push", "stop adding", "whenever you edit", "prefer X over Y"."""
    first, second, *rest = *clause, ""
    if first in ("always", "never"):
        return bool(second) and second not in _NOT_ORDERS and not _is_inflected(second)
    if first in ("stop", "quit"):
        return second.endswith("ing") and len(rest) > 1 and rest[0] not in _POINTERS
    if first in ("every", "all", "each", "any", "new") and second not in _POINTERS:
        duty = not {"must", "should", "needs", "gets"}.isdisjoint(rest[:4])
        return duty or any(rest[at : at + 2] in (["has", "to"], ["have", "to"]) for at in range(4))
    if first == "prefer":
        return second not in _POINTERS and ("over" in rest or "to" in rest)
    return f" {' '.join(clause)} , ".startswith(_OPENINGS)


def _is_general(clause: list[str]) -> bool:
    """Whether a clause speaks of a kind of thing, as "log messages are lower case" does."""
    if clause[0] in _TASKS or clause[0] in _POINTERS:
        return False
    for at, word in enumerate(clause[1:4], 1):
        subject = clause[:at]
        if word in _STATES and _POINTERS.isdisjoint(subject) and "be" not in clause[at : at + 2]:
            return subject[-1].endswith("s") and not subject[-1].endswith("ss")
        if word == "is" and clause[at + 1 : at + 2] in (["always"], ["never"]):
            return True
    return False


def _voice(words: list[str], at: int) -> str:
    """What "we", "our" or "I" at this place says of a habit, a taste or a decision."""
    subject, before = words[at], words[at - 1] if at else ""
    if subject not in ("we", "i", "weve", "id", "were", "our"):
        return ""
    if before in (
        "if",
        "when",
        "until",
        "after",
        "before",
        "where",
        "how",
        "once",
        "so",
        "can",
        "do",
    ):
        return ""
    rest = [*words[at + 1 : at + 6], ",", ",", ",", ","]
    if subject == "our":
        return "habit" if before in ("", ",", "but", "and") else ""
    if subject == "were":
        sure = rest[0] in ("a", "an") and not _PLACES.isdisjoint(rest)
        return _SURE if sure else "habit" if rest[0] == "on" else ""
    rest = rest[1:] if rest[0] == "have" and rest[1].endswith(("ed", "en")) else rest
    if rest[0] in _CHOICES or (
        rest[0] in ("moved", "switched") and rest[1] in ("off", "from", "to")
    ):
        return _SURE if subject in ("we", "weve") else ""
    rest = ["dont", *rest[2:]] if rest[:2] == ["do", "not"] else rest
    always = rest[0] in ("always", "never", "usually", "generally")
    stressed = always or rest[0] in ("only", "dont")
    verb, after = rest[stressed], rest[stressed + 1]
    if subject != "we":
        taste = verb in ("prefer", "hate", "dislike") or (always and verb in ("want", "like"))
        if after in _POINTERS and not always:
            return ""
        return _SURE if taste else "habit" if verb in ("like", "expect", "rather") else ""
    if (verb in _NOT_HABITS and not always) or verb.endswith(("ed", "ing")):
        return ""
    alone = verb in ("use", "prefer") and "," not in words and "and" not in words
    return (
        _SURE if stressed or alone else _ORDER if verb == "use" and "not" not in words else "habit"
    )


def _tells_what_you_did(words: list[str]) -> bool:
    after = (words[at + 1] for at in range(len(words) - 1) if words[at] == "you")
    return any(word.endswith("ed") and word != "need" for word in after)


def _names_project(words: list[str]) -> bool:
    """As in "this repo", "the whole codebase", "all our docs", "around here"."""
    for lead, first, second in zip(["", "", *words], ["", *words], words, strict=False):
        if lead in ("across", "throughout") and second in _PLACES:
            return True
        if first in ("this", "whole", "entire") and second in _PLACES:
            return True
        if second == "our" and first in ("all", "in", "of", "across", "for"):
            return True
        if (first, second) == ("around", "here") or (first in _PLACES and second == "wide"):
            return True
    return any(word.endswith("-wide") and word[:-5] in _PLACES for word in words)


def _is_inflected(word: str) -> bool:
    """An order has a bare verb. "Always fails" and "never fired" are reports."""
    past = word.endswith("ed") and not word.endswith("eed") and word != "embed"
    return past or (word.endswith("s") and not word.endswith(("ss", "us", "as")))


def _without_openers(clause: list[str]) -> list[str]:
    while clause and clause[0] in _OPENERS and clause[:2] != ["no", "more"]:
        clause = clause[1:]
    return clause


def _has(text: str, phrases: tuple[str, ...]) -> bool:
    return any(phrase in text for phrase in phrases)
