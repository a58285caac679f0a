"""Wraps CrewAI's agents, which don't tell a memory who is asking, and lose it in copies and checkpoints."""

import inspect
import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from crewai import Agent
from crewai.agents.agent_builder.base_agent import BaseAgent
from crewai.events import MemoryRetrievalFailedEvent, crewai_event_bus
from crewai.memory.types import MemoryMatch, MemoryRecord
from crewai.memory.unified_memory import Memory

from troth import StoreError
from troth.kit import off_loop, outage_block
from troth_crewai._compat import memory_of
from troth_crewai._execution import Execution, TurnMemory
from troth_crewai._turn import Work, building_a_prompt, current_work, in_a_tool

# A checkpoint is restored as a stock Memory with these fields, which must reach no default provider.
NO_PROVIDERS: dict[str, Any] = {"storage": None, "embedder": {"provider": "troth"}, "llm": "none/none"}
_NOT_RESTORED = "a checkpoint can't hold an open memory; give each restored agent its TrothMemory again"


def patch_framework() -> None:
    """An agent that never had a `TrothMemory` behaves as before."""
    for name in ("execute_task", "aexecute_task", "kickoff", "kickoff_async"):
        setattr(Agent, name, _followed(getattr(Agent, name)))
    _keep_through_copies()
    _report_after_restore()


def _followed(method: Callable[..., Any]) -> Callable[..., Any]:
    """Runs one of an agent's public methods as an `Execution`."""
    signature = inspect.signature(method)

    def execution_of(agent: Agent, *args: Any, **options: Any) -> Execution | None:
        given, outer = signature.bind(agent, *args, **options).arguments, current_work.get()
        work = Work(agent, given.get("task"), given.get("context"), given.get("messages", ()))
        is_retry = outer and work.task and outer.task is work.task and outer.agent is agent
        # With a checkpoint, the restored agent's own kickoff does the work.
        return (
            None
            if is_retry or getattr(given.get("from_checkpoint"), "restore_from", None)
            else Execution(work)
        )

    @wraps(method)
    def run(*args: Any, **options: Any) -> Any:
        if not (execution := execution_of(*args, **options)):
            return method(*args, **options)
        with execution.running():
            result = method(*args, **options)
            execution.finish(result)
        return result

    @wraps(method)
    async def arun(*args: Any, **options: Any) -> Any:
        if not (execution := execution_of(*args, **options)):
            return await method(*args, **options)
        with execution.running():
            if execution.memory:
                await off_loop(execution.prepare)
            result = await method(*args, **options)
            if execution.memory:
                await off_loop(execution.finish, result)
        return result

    return arun if inspect.iscoroutinefunction(method) else run


def _keep_through_copies() -> None:
    stock_copy = BaseAgent.copy

    @wraps(stock_copy)
    def copy(agent: BaseAgent) -> BaseAgent:
        clone = stock_copy(agent)
        if isinstance(agent.memory, TurnMemory):
            clone.memory = agent.memory
        return clone

    BaseAgent.copy = copy  # type: ignore[method-assign, assignment]


def _report_after_restore() -> None:
    """What a checkpoint leaves of a `TrothMemory` would fail each recall, and CrewAI would hide that."""
    stock_recall = Memory.recall

    @wraps(stock_recall)
    def recall(memory: Memory, *args: Any, **options: Any) -> list[MemoryMatch]:
        if not _is_left_by_a_checkpoint(memory):
            return stock_recall(memory, *args, **options)
        error = StoreError(_NOT_RESTORED)
        if not (building_a_prompt() or in_a_tool()):
            raise error
        return [MemoryMatch(record=MemoryRecord(content=outage_block(error)), score=1.0)]

    Memory.recall = recall  # type: ignore[method-assign, assignment]


def _is_left_by_a_checkpoint(memory: object) -> bool:
    embedder = getattr(memory, "embedder", None)
    return isinstance(embedder, dict) and embedder == NO_PROVIDERS["embedder"]


@crewai_event_bus.on(MemoryRetrievalFailedEvent)
def _log_after_restore(agent: Any, event: MemoryRetrievalFailedEvent) -> None:
    """For a process that restores a crew and never opens a Troth memory, so that nothing is patched."""
    if isinstance(agent, BaseAgent) and _is_left_by_a_checkpoint(agent.memory or memory_of(agent.crew)):
        logging.getLogger("troth").error("Memory is unavailable: %s", _NOT_RESTORED)
