"""Storing a task's result for the user whose task it was."""

import re
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any

from crewai.events import TaskCompletedEvent, TaskFailedEvent, crewai_event_bus

from troth.kit import Said, User
from troth_crewai._turn import in_a_tool, running

_RESULT = re.compile(
    r"(?:Task: .*?\nAgent: .*?\nExpected result: |Input: .*\nAgent: ).*?\nResult: (.*)", re.DOTALL
)
_FINAL_ANSWER = "Final Answer:"
_MEMORY_TOOLS = ("search_memory", "save_to_memory")


@dataclass(frozen=True)
class _Turn:
    user: User
    id: str | None
    agent: Any
    task: Any

    def store(self, reply: str) -> None:
        executor = getattr(self.agent, "agent_executor", None) if self.task else None
        messages = executor.messages if executor else getattr(self.agent, "last_messages", [])
        results = [
            Said(str(each["content"]), each.get("tool_call_id"), role="tool", name=each.get("name"))
            for each in messages
            if each["role"] == "tool" and each.get("name") not in _MEMORY_TOOLS
        ]
        role = getattr(self.agent, "role", None)
        self.user.capture_reply([*results, Said(reply, self.id, role="assistant", name=role)])


_turn: ContextVar[_Turn | None] = ContextVar("troth.crewai_turn", default=None)
_drafts: dict[str, _Turn] = {}
"""By task id: the turns whose results a guardrail may yet turn down or rewrite."""


def expect_reply(user: User | None, said: list[Said]) -> None:
    """Call it while a prompt is being built. A delegated task's result is only its caller's tool result."""
    if not in_a_tool():
        _turn.set(_Turn(user, said[-1].id, *running()) if user and said else None)


def take_reply(content: str) -> None:
    """Takes the text that CrewAI hands a memory after a task, in which only the result is new."""
    turn, found = _turn.get(), _RESULT.fullmatch(content)
    if not (turn and found) or in_a_tool():
        return
    _turn.set(None)
    if turn.task and (turn.task.guardrail or turn.task.guardrails):
        _follow_tasks()
        _drafts[str(turn.task.id)] = turn
    else:  # a model without tool calls writes its thoughts first
        turn.store(found[1].rpartition(_FINAL_ANSWER)[2])


@cache
def _follow_tasks() -> None:
    def finish(task: Any, event: TaskCompletedEvent | TaskFailedEvent) -> None:
        turn = _drafts.pop(str(task.id), None)
        if turn and isinstance(event, TaskCompletedEvent):
            turn.store(event.output.raw)

    for kind in (TaskCompletedEvent, TaskFailedEvent):
        crewai_event_bus.on(kind)(finish)
