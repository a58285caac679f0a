"""One turn's block, kept up to date across its model calls, and its reply."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from crewai.events import TaskCompletedEvent, TaskFailedEvent, crewai_event_bus

from troth.kit import Said, User, as_news, outage_block, strip_blocks
from troth_crewai._turn import Work

_MEMORY_TOOLS = ("search_memory", "save_to_memory")

_drafts: dict[str, Callable[[str], None]] = {}
"""By task id: how to store the results that a guardrail may yet turn down or rewrite."""


@dataclass
class AgentTurn:
    work: Work
    block: str
    """The last block that the model was sent."""
    recall: Callable[[], str]
    user: User | None = None
    """None if nothing is to be stored."""
    _messages: list[Any] = field(default_factory=list)
    _first_step: int | None = None

    @property
    def is_chained(self) -> bool:
        llm = getattr(self.work.agent, "llm", None)
        chains = getattr(llm, "auto_chain", False) or getattr(llm, "previous_response_id", None)
        return getattr(llm, "api", None) == "responses" and bool(chains)

    def before_model_call(self, messages: list[Any]) -> None:
        """CrewAI has put the first block in the prompt, unless the turn is chained."""
        self._messages, sent = messages, self.block
        if self._first_step is None:
            self._first_step = len(messages)
        else:
            try:
                self.block = self.recall()
            except Exception as error:  # CrewAI would swallow it
                self.block = outage_block(error)
        if self.is_chained:
            _put_in_instructions(messages, self.block)
        elif self.block != sent:
            _append(messages, as_news(self.block))

    def finish(self, reply: str) -> None:
        if not (user := self.user):
            return
        task, role, turn_id = self.work.task, self.work.agent.role, self.work.turn_id
        results = [
            Said(str(each["content"]), each.get("tool_call_id"), role="tool", name=each.get("name"))
            for each in self._messages[self._first_step :]
            if each["role"] == "tool" and each.get("name") not in _MEMORY_TOOLS
        ]

        def store(text: str) -> None:
            user.capture_reply([*results, Said(text, turn_id, role="assistant", name=role)])

        if task and (task.guardrail or task.guardrails):
            _follow_tasks()
            _drafts[str(task.id)] = store
        else:
            store(reply)


def _put_in_instructions(messages: list[Any], block: str) -> None:
    """CrewAI sends a system message as the request's `instructions`, which the server doesn't keep."""
    if messages[0]["role"] != "system":
        messages.insert(0, {"role": "system", "content": ""})
    texts = (strip_blocks(messages[0]["content"]), block)
    messages[0] = {**messages[0], "content": "\n\n".join(filter(None, texts))}


def _append(messages: list[Any], text: str) -> None:
    last = messages[-1]
    if last["role"] == "tool" and isinstance(last["content"], str):
        messages[-1] = {**last, "content": f"{last['content']}\n\n{text}"}
    else:
        messages.append({"role": "user", "content": text})


@cache
def _follow_tasks() -> None:
    def finish(task: Any, event: TaskCompletedEvent | TaskFailedEvent) -> None:
        store = _drafts.pop(str(task.id), None)
        if store and isinstance(event, TaskCompletedEvent):
            store(event.output.raw)

    for kind in (TaskCompletedEvent, TaskFailedEvent):
        crewai_event_bus.on(kind)(finish)
