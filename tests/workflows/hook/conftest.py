import json
import time

import pytest

EVENTS = {
    "claude": ("UserPromptSubmit", "PreToolUse", "Bash"),
    "codex": ("UserPromptSubmit", "PreToolUse", "Bash"),
    "gemini": ("BeforeAgent", "BeforeTool", "run_shell_command"),
}


class Client:
    """Sends events as an agent does, and reads the answers in that agent's format alone."""

    def __init__(self, box, agent="claude"):
        self.box, self.agent = box, agent
        self.last = None

    def of(self, agent):
        return Client(self.box, agent)

    def send(self, name, *, session="one", cwd=None, **fields):
        event = {"hook_event_name": name, "session_id": session, "cwd": str(cwd or self.box.repo)}
        stdin = json.dumps(event | fields)
        self.last = self.box.recall("hook", "--agent", self.agent, stdin=stdin, cwd=self.box.root)
        assert "let this through" not in self.last.err
        return json.loads(self.last.out) if self.last.out else None

    def context(self, name, **fields):
        if (answer := self.send(name, **fields)) is None:
            return ""
        text = answer["hookSpecificOutput"]["additionalContext"]
        assert answer == {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
        return text

    def start(self, source="startup", **fields):
        return self.context("SessionStart", source=source, **fields)

    def prompt(self, text, **fields):
        return self.context(EVENTS[self.agent][0], prompt=text, **fields)

    def tool(self, name, cwd=None, **given):
        """The reason for a refusal, or nothing."""
        answer = self.send(EVENTS[self.agent][1], tool_name=name, tool_input=given, cwd=cwd)
        if answer is None or "additionalContext" in answer.get("hookSpecificOutput", ()):
            return ""
        if self.agent == "gemini":
            assert answer == {"decision": "deny", "reason": answer["reason"]}
            return answer["reason"]
        reason = answer["hookSpecificOutput"]["permissionDecisionReason"]
        verdict = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        assert answer == {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}
        return reason

    def uses(self, name, given, **fields):
        """The context that comes with a tool, from the event that this agent takes it on."""
        event = "AfterTool" if self.agent == "gemini" else "PreToolUse"
        return self.context(event, tool_name=name, tool_input=given, **fields)

    def runs(self, line, **fields):
        return self.uses(EVENTS[self.agent][2], {"command": line}, **fields)

    def reads(self, name, **fields):
        return self.uses("Read", {"file_path": str(self.box.repo / name)}, **fields)

    def whole_call(self, line, answer=None):
        """All the context that comes before and after a shell line which is let through."""
        events = (
            ("BeforeTool", "AfterTool") if self.agent == "gemini" else ("PreToolUse", "PostToolUse")
        )
        call = {"tool_name": EVENTS[self.agent][2], "tool_input": {"command": line}}
        before = self.context(events[0], **call)
        return before + self.context(events[1], **call, tool_response=answer)

    def begin_turn(self):
        self.wait_for_the_clock()
        self.prompt("go on")
        self.wait_for_the_clock()

    def end_turn(self, **fields):
        """Why the agent is sent back, or nothing."""
        answer = self.send("AfterAgent" if self.agent == "gemini" else "Stop", **fields)
        assert answer is None or answer == {"decision": "block", "reason": answer["reason"]}
        return answer["reason"] if answer else ""

    @staticmethod
    def wait_for_the_clock():
        """File times move in ticks, and no agent is as quick as a test."""
        time.sleep(0.02)

    def shell(self, line, **given):
        return self.tool(EVENTS[self.agent][2], command=line, **given)


@pytest.fixture
def client(box):
    return Client(box)
