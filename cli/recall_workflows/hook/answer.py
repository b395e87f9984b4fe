"""Fitting passages into a hook's answer, each under its headings and labelled with its place."""

from __future__ import annotations

from recall.instructions.passages import Passage
from recall.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

INTRO = "From recall: instructions of this repo that apply here, and that you have not been given."


class Source(Record):
    """A file's passages, or those of the claims on one set of globs, which have no `is_file`.

    `applies` completes the label, as in "for web/". `about` describes a rule file's subject.
    """

    name: str
    applies: str
    passages: list[Passage]
    is_file: bool = True
    about: str = ""


class Answer:
    """`has` holds the keys that the agent has from elsewhere. Those of each source are added."""

    def __init__(self, room: int, cost: Callable[[str], int], has: set[str]) -> None:
        self.room, self._cost = room - cost(INTRO), cost
        self._has = has
        self._sources: dict[str, Source] = {}
        self._chosen: dict[str, set[int]] = {}
        self._givers: dict[str, str] = {}
        self._notes: list[str] = []

    @property
    def keys(self) -> list[str]:
        return list(self._givers)

    def files(self) -> list[tuple[str, int, int]]:
        """Each file in the answer, with its first line there and its characters."""
        return [
            (name, found[min(chosen)].line, sum(len(found[number].text) for number in chosen))
            for name, chosen in self._chosen.items()
            if self._sources[name].is_file and (found := self._sources[name].passages)
        ]

    def lacking(self, source: Source) -> list[int]:
        """The passages not yet chosen. Words that a file repeats under another heading count."""
        chosen = self._chosen.get(source.name, ())
        return [
            number
            for number, passage in enumerate(source.passages)
            if passage.key
            and number not in chosen
            and passage.key not in self._has
            and self._givers.get(passage.key, source.name) == source.name
        ]

    def cost_of(self, source: Source, numbers: Iterable[int]) -> int:
        chosen = self._chosen.get(source.name, set())
        more = self._cost(_rendered(source, chosen | {*numbers}))
        return more - (self._cost(_rendered(source, chosen)) if chosen else 0)

    def add_all(self, source: Source, numbers: list[int]) -> bool:
        """Add these passages if all of them fit."""
        if not numbers or (cost := self.cost_of(source, numbers)) > self.room:
            return not numbers
        self.room -= cost
        self._sources[source.name] = source
        self._chosen.setdefault(source.name, set()).update(numbers)
        self._givers.update({source.passages[number].key: source.name for number in numbers})
        return True

    def add_each(self, passages: Iterable[tuple[Source, int]]) -> None:
        """Add as many as fit, the first ones first."""
        for source, number in passages:
            _, text, key, _ = source.passages[number]
            new = key not in self._has and self._givers.get(key, source.name) == source.name
            if key and new and len(text) < self.room:
                self.add_all(source, [number])

    def note(self, text: str) -> None:
        self._notes.append(text)

    def text(self, order: Iterable[str]) -> str:
        """The sources in this order of their names, and then the notes."""
        names = [name for name in dict.fromkeys(order) if name in self._chosen]
        parts = [_rendered(self._sources[name], self._chosen[name]) for name in names]
        return "\n\n".join([INTRO, *parts, *self._notes]) if parts or self._notes else ""


def _rendered(source: Source, chosen: set[int]) -> str:
    """A label stands at the start, and wherever text of the file was left out."""
    passages, parts, last = source.passages, [], None
    shown = chosen.union(*(passages[number].parents for number in chosen))
    waiting: list[int] = []
    for number in sorted(shown):
        waiting.append(number)
        if number not in chosen:
            continue
        place = f"{source.name}:{passages[number].line}" if source.is_file else source.name
        if last is None:
            parts.append(f"[{', '.join(filter(None, (place, source.applies)))}]\n")
        elif source.is_file and any(passage.key for passage in passages[last + 1 : number]):
            parts.append(f"[{place}]\n")
        parts += [passages[at].text for at in waiting]
        last, waiting = number, []
    return "".join(parts).rstrip()
