"""A claim, as SCHEMA.md defines it."""

from __future__ import annotations

from recall.record import Record

SCHEMA_VERSION = 1
PROJECT, PACK, PRIVATE, GLOBAL = LAYERS = ("project", "pack", "private", "global")
WRITABLE_LAYERS = (PROJECT, PRIVATE, GLOBAL)
ACTIVE, PROPOSED, SUPERSEDED = STATUSES = ("active", "proposed", "superseded")
MODALITIES = ("must", "must_not", "should", "should_not")
PRIORITIES = ("absolute", "high", "normal", "low")
ID_PREFIXES = {
    "decision": "dec",
    "preference": "pref",
    "fact": "fact",
    "pattern": "pat",
    "correction": "cor",
}
HUMAN = "human"
TEAMMATE = "teammate"
"""The `source` of a proposal made from an edit inside a compiled block."""
DENY, ASK, WARN = GUARD_LEVELS = ("deny", "ask", "warn")
COMMIT, PUSH, STOP = OCCASIONS = ("commit", "push", "stop")
GUARD_LISTS = ("deny_commands", "deny_paths", "deny_text", "require_commands", "require_paths")
"""A claim with any of these has a guard."""
GUARD_FIELDS = (*GUARD_LISTS, "allow_commands", "guard_level", "require_before")
VERBATIM = "verbatim"
"""The `form` of a statement that keeps its lines and spaces."""

Identity = tuple[str, str]


class Claim(Record):
    """One claim file. A field that the file leaves out is empty, or has its default.

    `layer`, `scope` and `path` say where the file lies. `line` is the statement's first line.
    """

    id: str
    statement: str
    why: str = ""
    title: str = ""
    type: str = "fact"
    subject: str = ""
    relation: str = ""
    derived: bool = False
    modality: str = ""
    priority: str = "normal"
    status: str = ACTIVE
    source: str = HUMAN
    supersedes: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    intent: str = ""
    distinct_from: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    evidence: str = ""
    origin: tuple[str, ...] = ()
    form: str = ""
    follows: tuple[str, ...] = ()
    line_gone: str = ""
    home: tuple[str, ...] = ()
    headings: tuple[str, ...] = ()
    outer_headings: float | None = None
    position: float | None = None
    bullet: str = ""
    created: str = ""
    modified: str = ""
    review_after: str = ""
    expires: str = ""
    confidence: float | None = None
    half_life_days: float | None = None
    deny_commands: tuple[str, ...] = ()
    deny_paths: tuple[str, ...] = ()
    deny_text: tuple[str, ...] = ()
    allow_commands: tuple[str, ...] = ()
    guard_level: str = ""
    require_commands: tuple[str, ...] = ()
    require_before: str = ""
    require_paths: tuple[str, ...] = ()
    layer: str = PROJECT
    scope: str = PROJECT
    path: str = ""
    line: int = 1

    @property
    def by_person(self) -> bool:
        return self.source.partition("@")[0].lower() == HUMAN

    @property
    def pack(self) -> str:
        """The name of the pack that it comes from, if any."""
        return self.scope.partition(":")[2] if self.layer == PACK else ""

    @property
    def name(self) -> str:
        """What commands call it. Another layer may have a pack's id too, so that is `PACK/ID`."""
        return f"{self.pack}/{self.id}" if self.layer == PACK else self.id

    @property
    def place(self) -> str:
        """Its layer as people read it, such as `project` or `pack safe-git`."""
        return f"{PACK} {self.pack}" if self.layer == PACK else self.layer

    @property
    def own_layer(self) -> str:
        """The layer whose block has it, and in which a change to it is written."""
        return PROJECT if self.layer == PACK else self.layer

    @property
    def in_repo(self) -> bool:
        """Whether it comes with a clone, and so is shared and untrusted."""
        return self.layer in (PROJECT, PACK)

    @property
    def is_opt_out(self) -> bool:
        return bool(self.intent and self.overrides)

    @property
    def binding(self) -> bool:
        return self.status == ACTIVE and bool(self.modality) and not self.intent

    @property
    def guarded(self) -> bool:
        return any(getattr(self, name) for name in GUARD_LISTS)

    @property
    def level(self) -> str:
        return self.guard_level or DENY

    @property
    def occasion(self) -> str:
        """What the required commands must come before."""
        return self.require_before or COMMIT

    @property
    def is_excerpt(self) -> bool:
        """Whether it is a piece of someone's file, to be shown as written and under `headings`."""
        return self.position is not None

    @property
    def identity(self) -> Identity | None:
        """Subject and relation without case or spacing, or None if either is missing."""
        subject, relation = term_key(self.subject), term_key(self.relation)
        return (subject, relation) if subject and relation else None

    @property
    def stated_identity(self) -> Identity | None:
        """The identity if someone stated it. Only these compete."""
        return None if self.derived else self.identity


def term_key(term: str) -> str:
    """A subject or relation as it is compared: `Dev server` and `dev-server` are one term."""
    if not term.isascii():
        from unicodedata import normalize

        term = normalize("NFC", term)
    return "".join(term.casefold().replace("-", " ").replace("_", " ").split())
