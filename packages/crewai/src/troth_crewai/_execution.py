"""One agent's run of one task or kickoff, with the hooks that are active during it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from crewai.hooks import InterceptionPoint, LLMCallHookContext, ToolCallHookContext
from crewai.lite_agent_output import LiteAgentOutput
from crewai.memory.unified_memory import Memory
from pydantic import BaseModel

from troth.kit import MEMORY_TOOLS, ToolRun
from troth_crewai._compat import get_scoped_hooks, scoped_hooks
from troth_crewai._request import AgentTurn
from troth_crewai._turn import Work, current_work

current_execution: ContextVar["Execution | None"] = ContextVar("troth.crewai_execution", default=None)
_tool_run: ContextVar[ToolRun | None] = ContextVar("troth.crewai_tool_run", default=None)


class TurnMemory(Memory):
    """A memory that follows an agent's turn."""

    def _begin(self, work: Work) -> AgentTurn:
        """Stores the user's words, and recalls. It never raises."""
        raise NotImplementedError


class Execution:
    def __init__(self, work: Work) -> None:
        self.work = work
        self.memory = memory if isinstance(memory := work.memory, TurnMemory) else None
        self._prepared: AgentTurn | None = None
        self._turn: AgentTurn | None = None
        self._tool_runs: list[ToolRun] = []

    @contextmanager
    def running(self) -> Iterator[None]:
        """The hooks are scoped, so an app that clears its own doesn't remove them."""
        hooks = {point: get_scoped_hooks(point) for point in InterceptionPoint}
        for point, hook in _HOOKS.items():
            if hook not in hooks[point]:
                hooks[point].append(hook)
        work, execution = current_work.set(self.work), current_execution.set(self)
        try:
            with scoped_hooks(hooks):
                yield
        finally:
            self._end_tools()
            current_execution.reset(execution)
            current_work.reset(work)

    def prepare(self) -> None:
        """Does the I/O of `block` ahead of time, since CrewAI asks for that on the event loop."""
        self._prepared = self.memory._begin(self.work) if self.memory else None

    def block(self) -> str:
        """For the prompt that is being built."""
        if not self._prepared:
            self.prepare()
        self._turn, self._prepared = self._prepared, None
        return self._turn.block if self._turn and not self._turn.is_chained else ""

    def finish(self, result: object) -> None:
        self._end_tools()
        if self._turn:
            self._turn.finish(_text_of(result))

    def _end_tools(self) -> None:
        """An earlier hook that aborts keeps `_after_tool` from being called."""
        while self._tool_runs:
            self._tool_runs.pop().end()


def _text_of(result: object) -> str:
    if isinstance(result, LiteAgentOutput):
        return result.raw
    return result.model_dump_json() if isinstance(result, BaseModel) else str(result or "")


def _before_model(context: LLMCallHookContext) -> None:
    execution = current_execution.get()
    if execution and context.executor and context.agent is execution.work.agent and execution._turn:
        execution._turn.before_model_call(context.messages)


def _before_tool(context: ToolCallHookContext) -> None:
    if (execution := current_execution.get()) and context.tool_name not in MEMORY_TOOLS:
        run = ToolRun(context.tool_input).start()
        execution._tool_runs.append(run)
        _tool_run.set(run)


def _after_tool(context: ToolCallHookContext) -> None:
    execution, run = current_execution.get(), _tool_run.get()
    if execution and run and run in execution._tool_runs:
        run.end()


_HOOKS: dict[InterceptionPoint, Callable[..., None]] = {
    InterceptionPoint.PRE_MODEL_CALL: _before_model,
    InterceptionPoint.PRE_TOOL_CALL: _before_tool,
    InterceptionPoint.POST_TOOL_CALL: _after_tool,
}
