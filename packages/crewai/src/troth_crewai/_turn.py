"""Whose turn it is in CrewAI, and which words are theirs. It passes none of this on."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from crewai.agents.agent_builder.base_agent import BaseAgent
from crewai.context import capture_execution_context
from crewai.utilities.agent_utils import message_content_text

from troth.kit import Bridge, Said, User, caller, unanswered

_AGENT = "crewai.agent.core"
_TOOL_RUNNERS = ("crewai.agents.agent_executor", "crewai.tools.tool_usage", "crewai.utilities.agent_utils")


@dataclass(frozen=True)
class Run:
    """What `who` is given."""

    agent: BaseAgent | None
    """None for a call of your own."""
    inputs: Mapping[str, Any]
    """Those that the crew was kicked off with."""


def user_of(bridge: Bridge) -> User:
    variables = caller(_AGENT, *_TOOL_RUNNERS) or {}
    owner = variables.get("self")
    agent = owner if isinstance(owner, BaseAgent) else getattr(owner, "agent", variables.get("agent"))
    crew = getattr(agent, "crew", None)
    # CrewAI has conversations only in a flow. Otherwise one crew's kickoffs, or one agent's, count as one.
    thread = capture_execution_context().flow_id or getattr(crew or agent, "id", None)
    return bridge.user(Run(agent, getattr(crew, "_inputs", None) or {}), thread=thread)


def building_a_prompt() -> bool:
    return any(kind == "memory_retrieval_started" for _, kind in _open_events()[:1])


def in_a_tool() -> bool:
    return any(kind == "tool_usage_started" for _, kind in _open_events())


def new_turn() -> list[Said]:
    """The user's words in the task, or the `Agent.kickoff`, whose prompt is being built.

    The query won't do: it also holds a planner's text, or a whole transcript without its roles.
    """
    if in_a_tool() or caller("crewai.memory.memory_scope") is not None:
        return []  # a model wrote a delegated task, and a slice only reads
    variables = caller(_AGENT) or {}
    if task := variables.get("task"):
        # A retry recalls again, within the same start of the task.
        start = next((event_id for event_id, kind in _open_events() if kind == "task_started"), None)
        unplanned = task._input_description  # out of date if the caller has since rewritten the task
        text = unplanned if unplanned and task.description.startswith(unplanned) else task.description
        return [Said(text, start)]
    messages = variables.get("messages", [])
    if isinstance(messages, str):
        return [Said(messages)]
    latest = unanswered(messages, lambda each: each.get("role") == "assistant")
    return [Said(message_content_text(each)) for each in latest if each.get("role") == "user"]


def request_texts() -> list[str]:
    """What the prompt that is being built holds already: a transcript, or the results of earlier tasks."""
    variables = caller(_AGENT) or {}
    if task := variables.get("task"):
        tasks = getattr(getattr(variables.get("self"), "crew", None), "tasks", None) or []
        earlier = list(takewhile(lambda each: each is not task, tasks))
        context = task.context if isinstance(task.context, list) else earlier if task.context else []
        return [each.output.raw for each in context if each.output]
    messages = variables.get("messages", [])
    return [] if isinstance(messages, str) else [message_content_text(each) for each in messages]


def running() -> tuple[BaseAgent | None, Any]:
    """The agent whose prompt is being built, and its task, if it has one."""
    variables = caller(_AGENT) or {}
    return variables.get("self"), variables.get("task")


def _open_events() -> list[tuple[str, str]]:
    """The id and kind of each event that has started and not ended, innermost first."""
    return list(reversed(capture_execution_context().event_id_stack))
