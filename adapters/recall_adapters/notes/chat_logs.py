"""What the person typed, in the logs of Claude Code and Codex.

Both file their own text under the user's role, and some of the person's words elsewhere.
"""

import os
import re
from collections.abc import Iterator

from recall_adapters.notes.chat import Chat, Unclear, parts, role, text_of
from recall_adapters.notes.log_lines import Json
from recall_adapters.settings.peek import below, listed

# Context comes in tags that open a line, or follow one that did.
_TAGGED = re.compile(
    r"(?ms)^(?:[ \t]*<([a-zA-Z]+(?:[-_][a-zA-Z]+)+|skill)\b[^>\n]*>.*?(?:</\1\b[^>\n]*>|\Z))+"
    r"|(?<!`)<system-reminder>.*?(?:</system-reminder>|\Z)"
)
_COMMAND = re.compile(r"(?s)\s*<command-(?:name|message)>.*?<command-args>(.*?)</command-args>")
# Older versions mark these messages in no other way.
_CLIENTS_OPENINGS = (
    "# AGENTS.md instructions",
    "# Context from my IDE setup",
    "Another language model started to solve this problem",
    "This session is being continued from a previous conversation",
    "Stop hook feedback:",
    "[Request interrupted by user",
)
_CLAUDE_MARKS = (
    "isMeta", "isSidechain", "isCompactSummary", "isVisibleInTranscriptOnly", "hookText",
    "planContent",
)  # fmt: skip
_REFUSAL = re.compile(
    r"(?s)(?:Error: )?(?:The user doesn't want to|Permission for this tool use was denied)"
    r"(?:[^\n]*?[Tt]he user said:\s*(?!\s|The user wants to clarify)(?P<said>.*))?"
)
_AFTER_REFUSAL = "\n\nNote: The user's next message"
_AFTER_EDITOR_CONTEXT = re.compile(r"(?m)^##\sMy\srequest(?:\sfor\sCodex)?:")


def claude_code(records: list[Json], title: str) -> Chat:
    turns = [turn for record in _not_rewound(records) for turn in _claude_turns(record)]
    return Chat("claude", title, list(filter(None, turns)), _place(records))


def _claude_turns(record: Json) -> Iterator[str]:
    if _is_clients(record):
        return
    attached, content = record.get("attachment"), below(record, "message", "content")
    if isinstance(attached, dict) and attached.get("type") == "queued_command":
        if attached.get("commandMode", "prompt") == "prompt" and not _is_clients(attached):
            yield _typed(attached.get("prompt"))
    elif role(record.get("type")) == "user":
        for block in listed(content):
            if below(block, "type") == "tool_result" and block.get("is_error"):
                yield _typed(_reason(text_of(block.get("content")), record))
        yield from _own_answers(record.get("toolUseResult"))
        yield _typed(content)


def _is_clients(record: Json) -> bool:
    sender = below(record, "origin", "kind")
    return any(map(record.get, _CLAUDE_MARKS)) or sender not in (None, "human")


def _reason(error: str, record: Json) -> str:
    """What the person gave as the reason to refuse a tool call. Any other error gives nothing."""
    if refusal := _REFUSAL.match(error):
        return (refusal["said"] or "").partition(_AFTER_REFUSAL)[0]
    refused = below(record, "permissionDecision", "source") == "user_reject"
    return error if refused and record.get("holdsPersonsWords") else ""


def _own_answers(result: object) -> Iterator[str]:
    """The answers that the person typed to the agent's questions. The agent worded the options."""
    for question in listed(below(result, "questions")):
        answer = text_of(below(result, "answers", str(below(question, "question"))))
        options = below(question, "options")
        if isinstance(options, list):
            labels = {text_of(below(option, "label")) for option in options}
            if not any(f", {label}, " in f", {answer}, " for label in labels):
                yield answer


def _not_rewound(records: list[Json]) -> Iterator[Json]:
    """After a rewind, the next prompt follows the same message as the one that it takes back."""
    above: dict[str, str] = {}
    for record in records:
        parent = record.get("parentUuid")
        if record.get("type") in ("attachment", "system") and isinstance(parent, str):
            above[str(record.get("uuid"))] = above.get(parent, parent)
    prompts = [
        (above.get(record["parentUuid"], record["parentUuid"]), str(record.get("uuid")))
        for record in records
        if isinstance(record.get("parentUuid"), str)
        and record.get("type") == "user"
        and not _is_clients(record)
        and _typed(below(record, "message", "content"))
    ]
    latest = dict(prompts)
    answered = {str(record.get("parentUuid")) for record in records}
    gone = {own for parent, own in prompts if own != latest[parent] and own in answered}
    for record in records:
        if str(record.get("parentUuid") or record.get("logicalParentUuid")) in gone:
            gone.add(str(record.get("uuid")))
        if str(record.get("uuid")) not in gone:
            yield record


def codex(records: list[Json], title: str, *, start_lost: bool) -> Chat:
    """`start_lost` says that the first line was damaged."""
    starts = [record.get("payload") for record in records if record.get("type") == "session_meta"]
    if start_lost and not starts:
        raise Unclear("its first line is damaged, so it may be a subagent's log; name a whole one")
    if any(map(_is_started_by_agent, starts)):
        raise Unclear("an agent wrote its prompts; name the log of the main conversation")
    payloads = [record["payload"] for record in records if isinstance(record.get("payload"), dict)]
    events = {_request(p.get("message")) for p in payloads if p.get("type") == "user_message"}
    repeats = any(events & {_request(p.get("content")) for p in payloads if _is_users(p)})
    turns: list[str] = []
    for payload in payloads:
        if payload.get("type") == "thread_rolled_back":
            if isinstance(count := payload.get("num_turns"), int) and count > 0:
                del turns[-count:]
        elif (said := _codex_turn(payload, repeats)) and said not in turns[-1:]:
            turns.append(said)
    return Chat("codex", title, list(dict.fromkeys(turns)), _place(payloads))


def _is_started_by_agent(start: object) -> bool:
    source = below(start, "source")
    by_client = isinstance(source, dict) and "custom" not in source
    return by_client or source == "subagent" or below(start, "thread_source") not in (None, "user")


def _codex_turn(payload: Json, repeats: bool) -> str:
    """Codex labels each part of a message. In older versions an event `repeats` what was typed."""
    if not _is_users(payload):
        return _request(payload.get("message")) if payload.get("type") == "user_message" else ""
    content = payload.get("content")
    kinds = below(payload, "internal_chat_message_metadata_passthrough", "content_item_kinds")
    if isinstance(kinds, list) and isinstance(content, list):
        return _request([p for p, kind in zip(content, kinds, strict=False) if kind == "user.text"])
    return "" if repeats else _request(content)


def _is_users(payload: Json) -> bool:
    return role(payload.get("role")) == "user"


def _request(content: object) -> str:
    *context, request = _AFTER_EDITOR_CONTEXT.split(text_of(content))
    return _typed(request if context else content)


def _typed(content: object) -> str:
    """A message without what the client added. Of a slash command, only its arguments."""
    texts = (found[1] if (found := _COMMAND.match(part)) else part for part in parts(content))
    own = (_TAGGED.sub("", text).strip() for text in texts)
    return "\n\n".join(text for text in own if text and not text.startswith(_CLIENTS_OPENINGS))


def _place(records: list[Json]) -> str:
    places = (text_of(record.get("cwd")) for record in records)
    return next((place for place in places if os.path.isabs(place)), "")
