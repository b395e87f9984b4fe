"""The guards in an order: a command to run before a commit, or a file to change with another."""

import re
from collections.abc import Iterator, Sequence

from recall.english import negation
from recall.guard import spans
from recall.guard.marked import CODE, CODES, Marked
from recall.guard.suggestion import Suggestion
from recall.vault.claim import COMMIT, PUSH, STOP

_MOST_FENCED = 4
_BEFORE = (
    r"\b(?:before|prior to) (?:(?:you|each|every|any|all|an?|the|your|git|making|creating|opening"
    r"|submitting|raising|sending|trying to) )*"
)
_OCCASIONS = {
    COMMIT: re.compile(rf"{_BEFORE}commit(?:s|ting)?\b|^pre-commit (?:checks|checklist)$"),
    PUSH: re.compile(rf"{_BEFORE}(?:push(?:es|ing)?|prs?|pull requests?)\b|before submitting\b"),
    STOP: re.compile(
        rf"{_BEFORE}(?:finish(?:ing)?|completing|handing (?:off|back)|ending|are done"
        r"|(?:consider|mark|declar|call|report)\w* [\w ]{0,25}(?:done|complete|finished))\b"
        r"|\bafter (?:(?:making|any|every|each|all|code|your) )+(?:changes?|edits?)"
        r"(?=$|[,:;)]| \(| run)"
    ),
}
_CHECKS = re.compile(
    r"test|lint|check|fmt|format|verify|validate|clippy|\bvet\b|pre-?commit|\bci\b"
)
_NO_CHECK = re.compile(r"(?:git (?!status|diff)|gh |cd [^&]*$)|\b(?:install|watch|serve|dev)\b")
_DOUBT = re.compile(
    r"\b(?:if|when|whenever|unless|optional(?:ly)?|consider|may|can|could|automatically|either|runs|will"
    r"|only (?:run|needed|required|necessary)|as needed|for (?!you))\b"
)
_RUN = re.compile(
    rf"\b(?:re-?)?(?:run|execute)(?:[\w ]{{0,30}}?(?: with| via|:| \())? ?(?P<all>{CODE}"
    rf"(?:(?: \([^()]*\))?(?:,? (?:and |then |and then )|, ){CODE})*)(?P<choice>,? \(?or\b)?"
    rf"|(?P<passing>{CODES}) (?:must |should )?pass"
)
_NOT_WITHOUT = re.compile(
    rf"^(?:never|{negation.DO_NOT}) (?P<occasion>commit|push) without (?:first )?running"
    rf" (?P<all>{CODE}(?:(?:,? and |, ){CODE})*)(?: first)?$"
)
_CHANGED = (
    r"(?:if|when|whenever|after) (?:you )?(?:chang|modif|edit|touch|updat)\w* "
    rf"(?:(?:any |the )?(?:files? |anything |code )?(?:in |under )?)(?P<changed>{CODES})"
)
_CHANGES_TOO = re.compile(
    rf"{_CHANGED}, (?:you must |always |also )*update (?P<other>{CODES})"
    r"(?: too| as well| accordingly| to match| in the same \w+)?$"
)


def found_in(rule: Marked, above: Sequence[Marked]) -> Iterator[Suggestion]:
    # A rule that names two occasions is held to the later one.
    for sentence in sorted(rule.sentences, key=lambda one: _occasion(one) == STOP):
        if both := _CHANGES_TOO.search(sentence):
            paths, needed = _globs(rule, both["changed"]), _globs(rule, both["other"])
            if paths and needed:
                yield Suggestion(require_paths=needed, paths=paths)
        elif banned := _NOT_WITHOUT.search(sentence):
            if commands := _runnable(rule.spans(banned["all"]), is_run=True):
                yield Suggestion(require_commands=commands, require_before=banned["occasion"])
                return
        elif (occasion := _occasion(sentence)) and (found := _ordered(rule, sentence)):
            yield found._replace(require_before=occasion)
            return
    occasion = next(filter(None, (_occasion(frame.text) for frame in above[-1:])), "")
    if occasion and not _has_doubt(above[-1].text) and (commands := _listed(rule)):
        yield Suggestion(require_commands=commands, require_before=occasion)


def _occasion(sentence: str) -> str:
    return next((name for name, words in _OCCASIONS.items() if words.search(sentence)), "")


def _has_doubt(text: str) -> bool:
    for words in _OCCASIONS.values():
        text = words.sub("", text)
    return bool(_DOUBT.search(text)) or negation.negates(re.sub(r"\([^()]*\)", "", text))


def _ordered(rule: Marked, sentence: str) -> Suggestion | None:
    """What a sentence that names the occasion says to run."""
    paths: tuple[str, ...] = ()
    if changed := re.search(_CHANGED, sentence):
        paths = _globs(rule, changed["changed"])
        sentence = sentence.replace(changed[0], "") if paths else sentence
    clause = next(filter(_occasion, re.split(r"; | [-–] |—", sentence)), sentence)
    if _has_doubt(clause) or _DOUBT.match(sentence):
        return None
    if run := _RUN.search(sentence):
        named = [] if run["choice"] else rule.spans(re.sub(r"\([^()]*\)", "", run["all"] or run[0]))
        commands = _runnable(named, is_run=True)
    elif rule.fenced and (sentence == rule.sentences[-1] or sentence.startswith("run before")):
        commands = _runnable(rule.fenced) if len(rule.fenced) <= _MOST_FENCED else ()
    else:
        # "Run the tests before you commit. The command is `make test`."
        commands = _runnable(rule.spans(rule.text))
        if "command is" not in rule.text:
            commands = tuple(filter(_CHECKS.search, commands))
        opens = re.match(CODE, rule.text) and commands[:1] == tuple(rule.spans(rule.text)[:1])
        commands = commands[:1] if len(commands) == 1 or opens else ()
    return Suggestion(require_commands=commands, paths=paths) if commands else None


def _listed(rule: Marked) -> tuple[str, ...]:
    """The commands of an item under a heading such as "Before you commit"."""
    named = []
    for sentence in rule.sentences:
        if _has_doubt(sentence) or re.search(rf"{CODE},? \(?or ", sentence):
            continue
        run = _RUN.search(sentence) or re.match(rf"(?:[\w ]+: )?{CODE}(?=$| [-–—(]|:)", sentence)
        named += rule.spans(re.sub(r"\([^()]*\)", "", run[0])) if run else []
    fenced = rule.fenced if len(rule.fenced) <= _MOST_FENCED and not _has_doubt(rule.text) else []
    return _runnable([*named, *fenced])


def _runnable(named: Sequence[str], *, is_run: bool = False) -> tuple[str, ...]:
    whole = [span for span in named if not (spans.has_placeholder(span) or _NO_CHECK.search(span))]
    commands = (spans.command(span, is_run=is_run or span.startswith("./")) for span in whole)
    return tuple(dict.fromkeys(filter(None, commands)))


def _globs(rule: Marked, text: str) -> tuple[str, ...]:
    globs = tuple(map(spans.path, rule.spans(text)))
    return globs if all(globs) else ()
