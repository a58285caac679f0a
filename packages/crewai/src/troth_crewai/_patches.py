"""CrewAI rebuilds a memory as its stock one in two places, and has a hook in neither."""

from functools import wraps
from typing import Any

from crewai.agents.agent_builder.base_agent import BaseAgent
from crewai.memory.types import MemoryMatch, MemoryRecord
from crewai.memory.unified_memory import Memory

from troth import StoreError
from troth.kit import outage_block
from troth_crewai._memory import NO_PROVIDERS, TrothMemory
from troth_crewai._turn import building_a_prompt, in_a_tool


def patch_framework() -> None:
    """An agent that never had a `TrothMemory` behaves as before."""
    _keep_through_copies()
    _report_after_restore()


def _keep_through_copies() -> None:
    stock_copy = BaseAgent.copy

    @wraps(stock_copy)
    def copy(agent: BaseAgent) -> BaseAgent:
        clone = stock_copy(agent)
        if isinstance(agent.memory, TrothMemory):
            clone.memory = agent.memory
        return clone

    BaseAgent.copy = copy  # type: ignore[method-assign, assignment]


def _report_after_restore() -> None:
    """What a checkpoint leaves of a `TrothMemory` would fail each recall, and CrewAI would hide that."""
    stock_recall = Memory.recall

    @wraps(stock_recall)
    def recall(memory: Memory, *args: Any, **options: Any) -> list[MemoryMatch]:
        if not (isinstance(memory.embedder, dict) and memory.embedder == NO_PROVIDERS["embedder"]):
            return stock_recall(memory, *args, **options)
        error = StoreError(
            "a checkpoint can't hold an open memory; give each restored agent its TrothMemory again"
        )
        if not (building_a_prompt() or in_a_tool()):
            raise error
        return [MemoryMatch(record=MemoryRecord(content=outage_block(error)), score=1.0)]

    Memory.recall = recall  # type: ignore[method-assign, assignment]
