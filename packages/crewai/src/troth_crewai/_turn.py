"""Finds a turn's user and new messages in CrewAI."""

import re
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from crewai import Task
from crewai.agents.agent_builder.base_agent import BaseAgent
from crewai.context import capture_execution_context
from crewai.utilities.agent_utils import message_content_text

from troth.kit import Bridge, Said, User, inside_a_tool, unanswered
from troth_crewai._compat import RETRIEVAL, TASK, TOOL, descriptions_of, inputs_of, memory_of, open_events

_PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w-]*)}")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y)\b")


@dataclass(frozen=True)
class Run:
    """What `who` is given."""

    agent: BaseAgent | None
    """None for a call of your own."""
    inputs: Mapping[str, Any]
    """Those that the crew was kicked off with."""


@dataclass(frozen=True)
class Work:
    """What one agent was given to do: a task and the earlier results, or the messages of its `kickoff`."""

    agent: BaseAgent
    task: Task | None = None
    context: str | None = None
    messages: Any = ()
    id: str = field(default_factory=lambda: uuid4().hex)

    @property
    def memory(self) -> object:
        return self.agent.memory or (memory_of(self.agent.crew) if self.task else None)

    @property
    def turn_id(self) -> str:
        """The id of the task's start event, which stays the same when a guardrail retries the task."""
        starts = (event_id for event_id, kind in open_events() if kind == TASK and self.task)
        return next(starts, self.id)

    def new_turn(self) -> list[Said]:
        """The user's own words."""
        if self.task:
            return [_users_part(self.task, self.agent.crew)._replace(id=self.turn_id)]
        if isinstance(self.messages, str):
            return [Said(self.messages)]
        latest = unanswered(self.messages, lambda each: each.get("role") == "assistant")
        return [Said(message_content_text(each)) for each in latest if each.get("role") == "user"]

    def query(self) -> str:
        if self.task:
            return descriptions_of(self.task)[1]
        return "\n".join(said.text for said in self.new_turn()) or "\n".join(self.texts())

    def texts(self) -> list[str]:
        """What the prompt holds already: a transcript, or the results of earlier tasks."""
        if self.task:
            tasks = [*getattr(self.agent.crew, "tasks", ()), *_listed(self.task.context)]
            results = (each.output.raw for each in tasks if each.output)
            return [result for result in results if result in (self.context or "")]
        return [message_content_text(each) for each in _listed(self.messages)]


current_work: ContextVar[Work | None] = ContextVar("troth.crewai_work", default=None)


def user_of(bridge: Bridge) -> User:
    work = current_work.get()
    agent = work.agent if work else None
    crew = agent.crew if agent else None
    # CrewAI has conversations only in a flow. Otherwise one crew's kickoffs, or one agent's, count as one.
    thread = capture_execution_context().flow_id or getattr(crew or agent, "id", None)
    return bridge.user(Run(agent, inputs_of(crew)), thread=thread)


def building_a_prompt() -> bool:
    return any(kind == RETRIEVAL for _, kind in open_events()[:1])


def in_a_tool() -> bool:
    return inside_a_tool() or any(kind == TOOL for _, kind in open_events())


def _users_part(task: Task, crew: object) -> Said:
    """Separates the user's words in a task from the developer's instructions.

    In a template or a pipeline of tasks, only the inputs and first-person sentences are the user's.
    A lone task with no inputs could be a chat message or an instruction, so it's kept whole, and is
    `inferred` unless it's in the first person.
    """
    (template, description), inputs = descriptions_of(task), inputs_of(crew)
    tasks = getattr(crew, "tasks", ())
    is_developers = len(tasks) > 1 or any(len(set(descriptions_of(each))) > 1 for each in tasks)
    if not (is_developers and inputs.keys() >= set(_PLACEHOLDER.findall(template))):
        return Said(description, inferred=not _FIRST_PERSON.search(description))
    parts = []
    for sentence in _SENTENCE_END.split(template):
        values = [inputs[name] for name in _PLACEHOLDER.findall(sentence)]
        if _FIRST_PERSON.search(_PLACEHOLDER.sub("", sentence)):
            parts.append(_PLACEHOLDER.sub(lambda found: str(inputs[found[1]]), sentence))
        else:
            parts += [value for value in values if isinstance(value, str)]
    return Said("\n".join(dict.fromkeys(parts)))


def _listed(items: object) -> list[Any]:
    return items if isinstance(items, list) else []
