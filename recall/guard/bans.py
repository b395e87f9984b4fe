"""The guards in a ban: its word ("never"), a verb, the code that the verb governs, and a tail.

The tail decides. Unless each of its words is understood, it may narrow the ban, and none is made.
"""

import re
import shlex
from collections.abc import Iterator

from recall.english.negation import DO_NOT, FORBIDDEN, NOT_ALLOWED
from recall.guard import spans
from recall.guard.marked import AND, CODE, CODES, Marked
from recall.guard.suggestion import Suggestion
from recall.vault.claim import ASK, WARN

TESTS = ("{test,tests,__tests__}/", "*[._]{test,spec}.*", "test_*", "*{Test,Tests}.*")

_BAN = re.compile(
    r"(?:^|[,:;(|—–→] ?| - |\b(?:and|but|so) )(?:please |you |we |agents? )?"
    rf"(?P<word>(?:must|should) (?:never|not)|never(?:,? ever)?|{DO_NOT}|mustn't|shouldn't|avoid"
    rf"|no|not(?= {CODE})|instead of|rather than)\b:? ?"
    rf"|(?P<other> instead of | rather than | not (?={CODE}))"
)
_CLAUSE_END = re.compile(r";| [-–→|]+ |—|: |:$")
_CONDITION = re.compile(
    r"(?:^|[:;] )(?:for|in|on|once|after|until|to|where|inside|within|otherwise)\b"
    r"|\b(?:if|when|whenever|while|during|unless)\b"
)
_ASKED = (
    r"(?:[\w']+ ){0,5}?"
    r"(?:ask|request|told|tells|instruct|approv|permi|confirm|consent|explicit(?:ly|$))"
)
_CONSENT = re.compile(rf",? \(?(?:unless|without|until|except (?:when|if)) {_ASKED}.*")
_EXCEPTION = re.compile(
    r"\b(?:except|exceptions?:|unless|only (?:exception|if|when|in|for|as)|last resort"
    r"|(?:is|are|'s) (?:\w+ )?(?:ok|okay|fine|allowed|acceptable|permitted)|if you must)(?!\w)"
)
_PLAIN_HEAD = re.compile(rf"(?:.*: )?(?:(?:always )?(?:use|prefer) (?:{CODES}|[\w-]+))?[:\s]*")
# Other ways to say a ban, each with its plain form.
_REWORDED = (
    (r"\b(?:always )?(?:ask|confirm)(?: \w+){0,3} before ([^;(]+)", r"never \1 unless asked "),
    (rf"^only ([^;]+?) (?:if|when|after) {_ASKED}", r"never \1 unless asked "),
    (rf"^({CODES})(?: files?)? (?:must|should) (?:not|never) be (\w+ly )?(\w+)", r"never \3 \1"),
    (rf"^({CODES}) (?:is|are) (?:\w+ly )?(?:{FORBIDDEN}|{NOT_ALLOWED})", r"no \1"),
)

_RUN, _USE, _EDIT, _IMPORT, _ADD, _COMMIT, _SKIP = "run use edit import add commit skip".split()
_VERBS = {
    _RUN: "run|running|execut(?:e|ed|ing)|invok(?:e|ed|ing)",
    _USE: "us(?:e|ed|ing)|call(?:ed|ing)?|pass(?:ing)?|do",
    _EDIT: "edit(?:ed|ing|s)?|modif(?:y|ied|ying)|touch(?:ed|ing)?|chang(?:e|ed|ing)|update"
    "|write (?:to|into)|overwrite|alter",
    _IMPORT: "import(?:ing)?(?: from)?|depend on",
    _ADD: "add(?:ing)?|leav(?:e|ing)|introduc(?:e|ing)|writ(?:e|ing)|hard-?code|include",
    _COMMIT: "commit(?:ted|ting)?|stage|check in",
    _SKIP: "skip|bypass|disable|suppress|silence",
    "": "create|delete|remove|apply|drop|move|rename|read",
}
_VERB = rf"(?:(?:manually|directly|hand)[ -])?(?:{'|'.join(_VERBS.values())})\b"
_FILLER = (
    r"(?:(?:the|an?|any|new|raw|bare|plain|global|system|direct|manual|explicit|(?:auto-?)?generated"
    r"|(?:files?|anything|code) (?:in|under|inside)|to) )*"
)
_NOUN = (
    r"(?: (?:commands?|flags?|options?|types?|keyword|code|blocks?|comments?|statements?|calls?"
    r"|casts?|directives?|annotations?|macros?|files?|director(?:y|ies)|folders?|entries|checkouts"
    r"|library|package|crate|module|imports?|tags?|elements?))?"
)
_OBJECTS = rf"(?P<objects>{_FILLER}{CODE}{_NOUN}(?:{AND}{_FILLER}{CODE}{_NOUN})*)"
_NAMED = r"(?:(?!(?:in|on|for|to|from|with|without|of|that|when|if|as|by) )[\w-]+ ){1,4}"
_VERB_LIST = rf"(?P<verbs>(?:{_VERB}(?:{AND}{_VERB})* )?)"
_GOVERNED = (
    re.compile(_VERB_LIST + _OBJECTS),
    # "No type suppressions (`@ts-ignore`, `@ts-nocheck`)"
    re.compile(rf"{_VERB_LIST}{_NAMED}\((?:e\.g\.,? |like )?{_OBJECTS}(?:, [\w .]+)?\)"),
    re.compile(
        rf"(?P<verbs>(?:{_VERBS[_SKIP]}) )[\w -]*?(?:with|using|via) (?:[\w ]+ or )?{_OBJECTS}"
    ),
    re.compile(rf"{_VERB_LIST}{_NAMED}(?:like|such as) {_OBJECTS}"),
    re.compile(rf"(?P<verbs>commit )(?:[\w ]+, )*(?:or |\w+ or ){_OBJECTS}"),
    re.compile(rf"(?P<verbs>)(?:commit|push) with {_OBJECTS}"),
)
_EDIT_IT = re.compile(
    rf"(?:(?:manually|directly|hand)[ -])?(?:{_VERBS[_EDIT]})(?: it| them| th\w+ files?)?\b"
)
# Any other code before the ban must be where the files come from, and so cannot be "it".
_SUBJECT = re.compile(
    rf"(?:[\w ]+: )?{_FILLER}({CODES}){_NOUN}(?: is| are|:| [-–—(|]|—|$)"
    rf"(?:(?!{CODE})[^.]|(?:from|by|via|with) (?:the |running )?{CODE})*(?:\. )?"
)
_HARMLESS = re.compile(
    r" (?:directly|manually|by hand|yourself|ever|at all|anywhere|here|again|automatically"
    r"|on your own|under any circumstances|for (?:debugging|logging|any reason)"
    r"|to (?:bypass|skip|silence|suppress)[\w -]*|in (?:this|the) (?:repo\w*|project|codebase)"
    r"|in (?:new |committed |source )?code(?: that [\w /]+)?)\b"
)
_SCOPE = re.compile(
    rf" (?:in|under|inside|(?=outside)) ?(?:the )?(?:(?P<named>{CODES}){_NOUN}"
    r"|(?P<tests>tests?(?: code| files)?)|outside (?:of )?test(?:s| code)"
    r"|(?:production|library|non-test)(?: code| paths)?)(?=$|[ ,)])"
)
_ENDED = re.compile(
    r"\)?$|,? \([^)]*$|,? n?or (?!.*\b(?:in|on|for|to|with|without|when|if|as|from|that)\b)"
    r"|,? (?:because|since|as (?:it|they|this))\b"
    r"|\)?, (?:always|use|prefer|run|it|it's|they|this|even|never|not|don't|do not)\b"
    rf"|, no {CODE}"
)

_BRANCH = "(?:main|master|develop|trunk)"
_ONTO = (
    r"(?: directly| straight)? (?:to|on|into) (?:the )?"
    rf"{_BRANCH}(?:{AND}{_BRANCH})*(?: branch(?:es)?)?"
)
_WORK = r"(?: (?:your |any |the )?(?:changes|code|commits|anything|work))?"
_LAND = r"(?:commit or |push or )?(?:direct |directly )?(?:push|commit)(?:t?ing|e?s)?"
# What git does, said in words.
_ACTIONS = {
    rf"(?:use |do )?(?:git )?force[ -]push(?:ing|es)?(?:{_ONTO})?": ("git push --force",),
    rf"{_LAND}{_WORK}{_ONTO}": ("git push",),
    r"(?:skip|bypass)(?:ping|ing)? (?:the )?(?:git |(?:pre-)?commit )hooks?": ("--no-verify",),
    r"amend(?:ing)?(?: commits| a commit)?": ("git commit --amend",),
}
# Nobody forbids these outright, so a ban counts only if it waits for the user's word.
_EVERYDAY_ACTIONS = {
    rf"(?:(?:create|make) (?:git )?commits|(?:git |auto-)?commit(?:ting)?{_WORK})": ("git commit",),
    rf"push(?:ing)?{_WORK}(?: to (?:the )?(?:remote|origin))?": ("git push",),
    r"(?:switch|change|switching) branch(?:es)?": ("git switch", "git checkout"),
    r"rebas(?:e|ing)": ("git rebase",),
    r"(?:manual )?stash(?:ing)?": ("git stash",),
    r"(?:create|open|creating|opening) (?:an? )?(?:pr|pull request)s?": ("gh pr create",),
}
_MADE_BY_GIT = ("git stash", "git worktree", "git tag")
"""Commands that are also the names of things, which a rule forbids to create or to drop."""
_TRAILER = "co-authored-by"


def found_in(rule: Marked) -> Iterator[Suggestion]:
    for number, sentence in enumerate(rule.sentences):
        for wording, plain in _REWORDED:
            sentence = re.sub(wording, plain, sentence)
        for ban in _BAN.finditer(sentence):
            head, rest = sentence[: ban.start()], sentence[ban.end() :]
            later = " ".join([_CONSENT.sub("", rest), *rule.sentences[number + 1 : number + 2]])
            if _CONDITION.search(head) or _EXCEPTION.search(_CONSENT.sub("", later)):
                continue
            word, clause = ban["word"] or ban["other"].strip(), _CLAUSE_END.split(rest)[0].strip()
            if word in ("not", "instead of", "rather than"):
                found = _replaced(rule, head, clause)
            elif word == "no" and ban.start() and not re.search(r"[:—–;.]|\buse\b", head + ban[0]):
                continue  # In the middle of a sentence it describes: "a script (no `sdk` import)".
            else:
                before = ". ".join([*rule.sentences[:number], head])
                found = (
                    _governed(rule, clause) or _action(rule, clause) or _it(rule, before, clause)
                )
                is_aside = re.match(_OBJECTS, clause) and not _PLAIN_HEAD.fullmatch(head)
                if found and found.deny_text and is_aside and word != "no":
                    continue  # With no verb, it is about the case that the sentence began with.
            if found and word.startswith(("avoid", "should")) and not found.guard_level:
                found = found._replace(guard_level=WARN)
            if found:
                yield found


def _governed(rule: Marked, clause: str) -> Suggestion | None:
    if not (found := next(filter(None, (form.match(clause) for form in _GOVERNED)), None)):
        return None
    said = found["verbs"]
    verbs = {name for name, words in _VERBS.items() if re.search(rf"\b(?:{words})\b", said)}
    is_module = _IMPORT in verbs or bool(re.search("library|package|crate|import", found[0]))
    guards: dict[str, list[str]] = {"deny_commands": [], "deny_paths": [], "deny_text": []}
    for span in rule.spans(found["objects"]):
        field, guard = _guard(span, verbs, is_module=is_module)
        if guard:
            guards[field].append(guard)
    if not any(guards.values()):
        return None
    whole = Suggestion(*(tuple(values) for values in guards.values()))  # type: ignore[arg-type]
    return _with_tail(rule, whole, clause[found.end() :])


def _guard(span: str, verbs: set[str], *, is_module: bool) -> tuple[str, str]:
    """The field and the guard for one object of these verbs."""
    glob, command = spans.path(span), spans.command(span, is_run=_RUN in verbs)
    is_used = not verbs or not verbs.isdisjoint((_RUN, _USE))
    if _EDIT in verbs and glob:
        return "deny_paths", glob
    if _COMMIT in verbs and glob:
        return "deny_commands", "" if "*" in span or "*" in glob[
            3:
        ] else f"git add {span.rstrip('/')}"
    if spans.switch(span) and (is_used or verbs & {_SKIP, _ADD}):
        return "deny_commands", span
    if command and not is_module and (is_used or span in _MADE_BY_GIT):
        return "deny_commands", command
    if is_module and not glob:
        return "deny_text", spans.module(span) or spans.text(span)
    if _RUN not in verbs and (is_used or verbs & {_ADD, _COMMIT, _SKIP}):
        pattern = spans.text(span)
        # "Do not skip `validate()`" asks for the call. Only a comment or an attribute skips.
        return "deny_text", "" if _SKIP in verbs and span[0] not in "#/@" else pattern
    return "", ""


def _replaced(rule: Marked, head: str, clause: str) -> Suggestion | None:
    """Mostly, "use A, not B" is advice for one case. It is a ban where A and B are two tools."""
    order = re.search(rf"(?:^|: )(?:always |we )?(?:use |run |(?={CODE}$))([^;:]*)$", head)
    found = _governed(rule, clause) if order else None
    if not order or not found:
        return None
    old, new = rule.spans(_CONSENT.sub("", clause))[0], "".join(rule.spans(order[1])[:1])
    if found.deny_commands:
        is_tool = old.split()[0] in spans.PROGRAMS and old.split()[0] not in new.split()[:1]
        is_scoped = re.search(r" (?:in|on|inside) (?!this|the repo)", order[1])
        return found if is_tool and not is_scoped else None
    return found if spans.is_idiom(old) and not re.search(r" (?:in|on|for) ", order[1]) else None


def _action(rule: Marked, clause: str) -> Suggestion | None:
    """A ban on what git does, said in words: "never force push", "do not commit unless asked"."""
    if trailer := _trailer(rule, clause):
        return trailer
    commands: list[str] = []
    tail, consent = clause, bool(_CONSENT.search(clause) or "automatically" in clause)
    while found := next(_actions_at(tail, consent=consent), None):
        said, named = found
        branches = re.findall(_BRANCH, said)
        commands += [f"{one} origin {branch}" for one in named for branch in branches] or named
        tail = tail[len(said) :]
        if not (joint := re.match(AND, tail)) or not any(
            _actions_at(tail[joint.end() :], consent=consent)
        ):
            break
        tail = tail[joint.end() :]
    if not commands:
        return None
    if consent and re.match(r",? or |/", tail):
        tail = " unless asked"  # More that is forbidden, which we cannot guard.
    level = ASK if "automatically" in tail else ""
    return _with_tail(rule, Suggestion(deny_commands=tuple(commands), guard_level=level), tail)


def _actions_at(text: str, *, consent: bool) -> Iterator[tuple[str, tuple[str, ...]]]:
    for wording, commands in (_ACTIONS | _EVERYDAY_ACTIONS if consent else _ACTIONS).items():
        if found := re.match(rf"{wording}\b", text):
            yield found[0], commands


def _trailer(rule: Marked, clause: str) -> Suggestion | None:
    named = [span for span in rule.spans(clause) if span.lower().startswith(_TRAILER)]
    is_added = re.match(rf"(?:add|include|use|put|append)|{CODE}|{_TRAILER}", clause)
    if not (is_added and (named or _TRAILER in clause)) or "without" in clause:
        return None
    text = shlex.quote(f"*{named[0].partition('<')[0].strip(' .:') if named else _TRAILER}*")
    commands: tuple[str, ...] = (f"git commit -m {text}", f"git commit --trailer {text}")
    if "generated with" in " ".join([clause, *rule.spans(clause)]).lower():
        commands += ("git commit -m '*generated with*'",)
    return Suggestion(deny_commands=commands, guard_level=ASK if _CONSENT.search(clause) else "")


def _it(rule: Marked, before: str, clause: str) -> Suggestion | None:
    """The files that a rule opens with, as in "`api.ts` is generated. Do not edit it"."""
    verb = _EDIT_IT.match(clause)
    subject = _SUBJECT.fullmatch(before)
    globs = [spans.path(span) for span in rule.spans(subject[1])] if subject else []
    if not (verb and globs and all(globs)):
        return None
    return _with_tail(rule, Suggestion(deny_paths=tuple(globs)), clause[verb.end() :])


def _with_tail(rule: Marked, found: Suggestion, tail: str) -> Suggestion | None:
    tail, consents = _CONSENT.subn("", tail)
    tail = _HARMLESS.sub("", re.sub(r" \((?!(?:in|for|when|if|on) )[^()]*\)", "", tail))
    if scope := _SCOPE.match(tail):
        if scope["named"]:
            paths = tuple(map(spans.path, rule.spans(scope["named"])))
        elif found.deny_commands or found.deny_paths:
            return None  # No folder says whether a command runs "in production".
        else:
            paths = TESTS if scope["tests"] else tuple(f"!{glob}" for glob in TESTS)
        found, tail = found._replace(paths=paths), tail[scope.end() :]
    if not (_ENDED.match(tail) and all(found.paths)):
        return None
    return found._replace(guard_level=ASK) if consents else found
