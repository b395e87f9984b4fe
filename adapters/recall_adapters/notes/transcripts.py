"""Read what the person said in a chat export. Replies and tool output are left out."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from unicodedata import normalize

from recall import files, limits, markdown, slips
from recall.errors import BadFile, Refused
from recall_adapters.settings.peek import below

_FORMATS = "ChatGPT's or Claude's conversations.json, a Claude Code or Codex .jsonl, or markdown"
_PERSON = "user|human|you|me|prompt"
_ASSISTANT = "assistant|chatgpt|claude|gemini|codex|ai|response"
_SPEAKER = re.compile(
    rf"(?im)^(?:#{{1,6}} +|> *)?[*_]*(?P<who>{_PERSON}|{_ASSISTANT}|system|tool)"
    r"(?: said)?(?:[*_]*:[*_]*|[*_]*[ \t]*$)"
)
# Clients send their own context as the user, in tags or as the text of an instruction file.
_INJECTED = re.compile(
    r"(?s)\A# AGENTS\.md instructions.*|^\s*<([a-zA-Z]+(?:[-_][a-zA-Z]+)+|skill)\b[^>]*>.*?</\1>",
    re.MULTILINE,
)


class Chat(NamedTuple):
    """`agent` is who the person spoke with, and `place` the folder that it worked in, if any."""

    agent: str
    title: str
    turns: list[str]
    place: str = ""


def read(path: str) -> list[Chat]:
    """Each conversation in an export. Raises BadFile if it is in no format that we know."""
    data = files.read(path, limit=limits.TRANSCRIPT_BYTES) if os.path.isfile(path) else None
    if data is None:
        raise Refused(f"{path} is not a file; name {_FORMATS}")
    if data.startswith(b"PK\x03\x04"):
        raise BadFile(path, 1, "a zip archive; unpack it, and name its conversations.json")
    text = files.decode(data, path)
    title, ending = os.path.splitext(os.path.basename(path))
    if ending.lower() in (".json", ".jsonl") or re.match(r'\s*(?:\[\s*)?\{\s*"', text):
        return _from_json(_values(text, path), title, path)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BadFile(path, line, f"a NUL character, so this is not text; name {_FORMATS}")
    return [Chat("chat", title, _markdown_turns(tidied(text)))]


def tidied(text: str) -> str:
    """`text` with line feeds, and without the colour codes and NULs of a pasted terminal."""
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|\0", "", re.sub(r"\r\n?", "\n", text))


def _values(text: str, path: str) -> list[Any]:
    """A JSON list's items, or the values of JSON lines. A running client's last line may be cut."""
    try:
        whole = json.loads(text)
        return whole if isinstance(whole, list) else [whole]
    except (ValueError, RecursionError) as error:
        fault = getattr(error, "lineno", 1)
    every = re.split(r"\r\n?|\n", text)
    lines = [(number, line) for number, line in enumerate(every, 1) if line.strip()]
    values: list[Any] = []
    for number, line in lines:
        try:
            values.append(json.loads(line))
        except (ValueError, RecursionError):
            if not values or number != len(every):  # A line with its line end is whole.
                at, said = number if values else fault, "it is cut short or edited; export it again"
                raise slips.fault(slips.JSON, "\n".join(every), path, at, said) from None
    return values


def _from_json(values: list[Any], title: str, path: str) -> list[Chat]:
    records = [value for value in values if isinstance(value, dict)]
    if chats := [_chatgpt(r) for r in records if isinstance(r.get("mapping"), dict)]:
        return chats
    if chats := [_claude(r) for r in records if isinstance(r.get("chat_messages"), list)]:
        return chats
    if any("payload" in record for record in records):
        return [_codex(records, title)]
    if any(r.get("type") in ("user", "assistant") and "message" in r for r in records):
        return [_claude_code(records, title)]
    if values:
        raise BadFile(path, 1, f"not a chat export that recall knows; name {_FORMATS}")
    return []


def _chatgpt(record: dict[str, Any]) -> Chat:
    """Editing a message forks the tree. We read the branch that ends at `current_node`."""
    nodes, branch = record["mapping"], {}
    at = record.get("current_node")
    while isinstance(at, str) and at in nodes and at not in branch:
        branch[at] = nodes[at]
        at = below(nodes[at], "parent")
    messages = [below(node, "message") for node in [*branch.values()][::-1] or nodes.values()]
    turns = [
        _text(below(message, "content", "parts"))
        for message in messages
        if _role(below(message, "author", "role")) == "user"
        and not below(message, "metadata", "is_visually_hidden_from_conversation")
    ]
    return Chat("chatgpt", _text(record.get("title")), turns)


def _claude(record: dict[str, Any]) -> Chat:
    own = [
        message for message in record["chat_messages"] if _role(below(message, "sender")) == "human"
    ]
    turns = [_text(message.get("content")) or _text(message.get("text")) for message in own]
    return Chat("claude", _text(record.get("name")), turns)


def _claude_code(records: list[dict[str, Any]], title: str) -> Chat:
    turns = [
        _typed(below(record, "message", "content"))
        for record in records
        if _role(record.get("type")) == "user"
        and not any(map(record.get, ("isMeta", "isSidechain", "isCompactSummary")))
    ]
    return Chat("claude", title, turns, _place(records))


def _codex(records: list[dict[str, Any]], title: str) -> Chat:
    payloads = [record["payload"] for record in records if isinstance(record.get("payload"), dict)]
    turns = [_typed(p.get("content")) for p in payloads if _role(p.get("role")) == "user"]
    turns += [_typed(p.get("message")) for p in payloads if p.get("type") == "user_message"]
    return Chat("codex", title, list(dict.fromkeys(turns)), _place(payloads))


def _role(value: object) -> str:
    return normalize("NFKC", str(value)).lower().strip(" .")


def _place(records: list[dict[str, Any]]) -> str:
    places = (_text(record.get("cwd")) for record in records)
    return next((place for place in places if os.path.isabs(place) and "\0" not in place), "")


def _typed(content: object) -> str:
    return "\n\n".join(_INJECTED.sub("", part) for part in _parts(content)).strip()


def _text(content: object) -> str:
    return "\n\n".join(_parts(content)).strip()


def _parts(content: object) -> Iterator[str]:
    for part in content if isinstance(content, list) else [content]:
        text = below(part, "text") if "text" in str(below(part, "type")) else part
        if isinstance(text, str):
            yield tidied(text)


def _markdown_turns(text: str) -> list[str]:
    """The person's turns where speakers are named, and otherwise the whole text."""
    lines = text.split("\n")
    for start, end in list(markdown.fences(lines)):  # `user: postgres` in a reply names no speaker.
        lines[start : end or start] = [" " * len(line) for line in lines[start : end or start]]
    labels = list(_SPEAKER.finditer("\n".join(lines)))
    ends = [label.start() for label in labels[1:]] + [len(text)]
    turns = [
        text[label.end() : end].strip()
        for label, end in zip(labels, ends, strict=False)
        if re.fullmatch(_PERSON, label["who"].lower())
    ]
    replied = any(re.fullmatch(_ASSISTANT, label["who"].lower()) for label in labels[:1])
    return turns or ([] if replied and not text[: labels[0].start()].strip() else [text])
