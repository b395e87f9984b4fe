"""Cutting a shell line into simple commands. Nothing is run, and no input is an error."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    Script = list["Simple | Script"]
    """Commands in order. A nested list runs in a subshell."""

UNKNOWN = "\ufffc"
"""A placeholder for text that is known only when the line runs."""
REPO_TOP = "\ufffb"
"""Stands for the top of the git tree that the command runs in."""

_WORD_ENDS = frozenset(" \t\r\n;&|()<>")
_OPENERS = frozenset("if then elif else while until do { ! coproc".split())
_REDIRECTIONS = ("<<<", "<<-", "&>>", "<<", ">>", ">|", ">&", "<&", "<>", "&>", "<", ">")
_ESCAPES = {"n": "\n", "t": "\t"}


class Simple:
    """One command without its quotes. `fed` is its here-document, and `piped` what feeds it."""

    def __init__(self, piped: Simple | None = None) -> None:
        self.settings: list[str] = []
        self.words: list[str] = []
        self.outputs: list[str] = []
        self.fed = ""
        self.piped = piped


def parse(line: str, variables: dict[str, str]) -> Script:
    """`variables` gains those that the line sets."""
    return _ShellParser(line, variables).script()


def is_setting(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def _substituted(inner: Script, script: Script) -> str:
    """Add a substitution to `script`, and return its output if that is known without a run."""
    script.append(inner)
    commands = [item for item in inner if isinstance(item, list) or item.words]
    if len(commands) != 1 or isinstance(commands[0], list):
        return UNKNOWN
    match commands[0].words:
        case ["which", name] | ["command", "-v", name] | ["type", "-p" | "-P", name]:
            return name
        case ["pwd"]:
            return "$PWD"
        case ["git", "rev-parse", "--show-toplevel"]:
            return REPO_TOP
        case ["cat"] if commands[0].fed:
            return commands[0].fed
    return UNKNOWN


class _ShellParser:
    def __init__(self, text: str, variables: dict[str, str]) -> None:
        self._text, self._at, self._variables = text, 0, variables
        self._documents: list[tuple[Simple, str, bool, Script | None]] = []

    def script(self, *, nested: bool = False) -> Script:
        """Read to the end; if `nested`, to the parenthesis that closes this subshell."""
        script: Script = []
        command, cases = Simple(), 0
        while character := self._peek():
            if character in " \t\r":
                self._at += 1
            elif self._take("\\\n"):
                continue
            elif character == "#":
                self._at = self._find("\n")
            elif self._peek(2) not in ("<(", ">(") and (operator := self._take(*_REDIRECTIONS)):
                self._redirect(operator, command, script)
            elif character == "(":
                self._group(command, script)
            elif character == ")" and cases:
                self._at += 1
                command = Simple()  # It was a pattern of `case`.
            elif operator := self._take("||", "|&", "|", "&", ";", "\n", ")"):
                if operator == ")" and nested:
                    break
                if command.words or command.settings or command.outputs:
                    self._finish(command, script)
                    command = Simple(command if operator in ("|", "|&") else None)
                if operator == "\n":
                    self._read_documents()
            else:
                cases += self._add_word(command, script)
        self._finish(command, script)
        return script

    def _add_word(self, command: Simple, script: Script) -> int:
        """Read a word into `command`. Returns 1 if it opens a `case`, and -1 if it ends one."""
        start = self._at
        word = self._word(script)
        written = self._text[start : self._at]
        if written.isdecimal() and self._peek() in ("<", ">"):
            return 0
        if command.words[:1] == ["function"] or (command.words == ["time"] and written == "{"):
            command.words.clear()
        elif command.words or not (written in _OPENERS or is_setting(written)):
            first = not command.words
            # A variable outside quotes is split into words.
            command.words += word.split() if written[0] == "$" and "'" not in written else [word]
            return {"case": 1, "esac": -1}.get(written, 0) if first else 0
        elif is_setting(written):
            command.settings.append(word)
        return 0

    def _finish(self, command: Simple, script: Script) -> None:
        if command.words[:1] in ([], ["export"], ["local"], ["declare"], ["readonly"]):
            for setting in filter(is_setting, command.settings + command.words):
                name, _, value = setting.partition("=")
                self._variables[name] = value[:4096]
        elif command.words[:3:2] == ["for", "in"] and len(command.words) > 3:
            self._variables[command.words[1]] = command.words[3][:4096]  # Its first round.
        script.append(command)

    def _group(self, command: Simple, script: Script) -> None:
        if self._arithmetic(script):
            return
        is_array = self._text[self._at - 1 : self._at] == "="
        self._at += 1
        inner = self.script(nested=True)
        if is_array:
            script += [item for item in inner if isinstance(item, list)]
            return
        if len(command.words) == 1:
            command.words.clear()  # The name of a function that is being defined, or `time`.
        script.append(inner)

    def _arithmetic(self, script: Script) -> bool:
        """Pass over `((...))`, in which `<<` and `>` redirect nothing."""
        if self._peek(2) != "((":
            return False
        depth, end = 2, self._at + 2
        while depth > 1 and end < len(self._text):
            depth += (self._text[end] == "(") - (self._text[end] == ")")
            end += 1
        if self._text[end : end + 1] != ")":
            return False
        _ShellParser(self._text[self._at : end], self._variables)._quoted("", script)
        self._at = end + 1
        return True

    def _redirect(self, operator: str, command: Simple, script: Script) -> None:
        while self._take(" ", "\t"):
            pass
        start = self._at
        target = self._word(script)
        if operator == "<<<":
            command.fed = target
        elif operator.startswith("<<"):
            expands = self._text[start : self._at] == target
            self._documents.append(
                (command, target, operator == "<<-", script if expands else None)
            )
        elif ">" in operator and not (operator == ">&" and (target.isdecimal() or target == "-")):
            command.outputs.append(target)

    def _read_documents(self) -> None:
        documents, self._documents = self._documents, []
        for command, last, indented, script in documents:
            lines = []
            while self._peek():
                line = self._until("\n")
                if (line.lstrip("\t") if indented else line).rstrip("\r") == last:
                    break
                lines.append(line)
            command.fed = "\n".join(lines)
            if script is not None and ("$" in command.fed or "`" in command.fed):
                command.fed = _ShellParser(command.fed, self._variables)._quoted("", script)

    def _word(self, script: Script) -> str:
        if self._take("<(", ">("):
            script.append(self.script(nested=True))
            return UNKNOWN
        pieces = []
        while (character := self._peek()) and character not in _WORD_ENDS:
            self._at += 1
            if character == "'":
                pieces.append(self._until("'"))
            elif character == '"' or (character == "$" and self._take('"')):
                pieces.append(self._quoted('"', script))
            elif character == "$" and self._take("'"):
                pieces.append(self._escaped("'"))
            elif character == "\\":
                pieces.append(self._take(self._peek()).strip("\n"))
            else:
                pieces.append(self._expanded(character, script))
        return "".join(pieces)

    def _quoted(self, closer: str, script: Script) -> str:
        pieces = []
        while (character := self._take(self._peek())) not in ("", closer):
            if character == "\\" and (escaped := self._take("$", "`", '"', "\\", "\n")):
                pieces.append(escaped.strip("\n"))
            else:
                pieces.append(self._expanded(character, script))
        return "".join(pieces)

    def _escaped(self, closer: str) -> str:
        pieces = []
        while (character := self._take(self._peek())) not in ("", closer):
            if character == "\\":
                character = self._take(self._peek())
                character = _ESCAPES.get(character, character)
            pieces.append(character)
        return "".join(pieces)

    def _expanded(self, character: str, script: Script) -> str:
        """What the character just read stands for. A substitution's commands join `script`."""
        if character == "`":
            return _substituted(parse(self._escaped("`"), self._variables), script)
        if character != "$":
            return character
        if self._arithmetic(script):
            return UNKNOWN
        if self._take("("):
            return _substituted(self.script(nested=True), script)
        if self._take("{"):
            name, _, default = self._quoted("}", script).replace(":=", ":-").partition(":-")
            return self._variables.get(name) or default or ("$PWD" if name == "PWD" else UNKNOWN)
        start = self._at
        while self._peek().isalnum() or self._peek() == "_":
            self._at += 1
        name = self._text[start : self._at]
        return self._variables.get(name, f"${name}")

    def _peek(self, count: int = 1) -> str:
        return self._text[self._at : self._at + count]

    def _take(self, *choices: str) -> str:
        for choice in choices:
            if self._text.startswith(choice, self._at):
                self._at += len(choice)
                return choice
        return ""

    def _find(self, character: str) -> int:
        found = self._text.find(character, self._at)
        return len(self._text) if found < 0 else found

    def _until(self, character: str) -> str:
        start, end = self._at, self._find(character)
        self._at = end + 1
        return self._text[start:end]
