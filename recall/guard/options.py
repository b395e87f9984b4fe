"""Telling a command's options from its operands, without knowing the program."""

from recall.guard.shell import is_setting

_LONGEST_CLUSTER = 5


def is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"


def letters(word: str, most: int = _LONGEST_CLUSTER) -> str:
    """The one-letter options in a word such as `-rf`. A longer one is a name, as `-delete` is."""
    return word[1:] if word[:1] == "-" and word[1:].isalpha() and len(word) <= 1 + most else ""


def after(words: list[str], with_value: str) -> list[str]:
    """`words` from the first operand on. `with_value` lists the options that take a value."""
    at, valued = 0, with_value.split()
    while at < len(words) and (words[at].startswith("-") or is_setting(words[at])):
        last = letters(words[at])[-1:]
        at += 2 if words[at] in valued or (last and f"-{last}" in valued) else 1
    return words[at:]


def values(words: list[str], names: str) -> list[str]:
    """What is given to any of the options in `names`: as `-o x`, `-so x`, `-ox` or `--out=x`."""
    found, wanted = [], names.split()
    for at, word in enumerate(words):
        name, equals, value = word.partition("=")
        if word in wanted or f"-{letters(word)[-1:]}" in wanted:
            found += words[at + 1 : at + 2]
        elif equals and name in wanted:
            found.append(value)
        elif word[:2] in wanted:
            found.append(word[2:])
    return found
