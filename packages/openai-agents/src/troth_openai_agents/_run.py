"""Tracks the run in progress.

A `RunConfig` isn't told of a run's session, chain, tool calls or end. So the runner is
wrapped, once a Troth memory is opened. A run without one is only watched for tool calls.
"""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from agents import (
    FunctionSpanData,
    ItemHelpers,
    RunResult,
    RunResultStreaming,
    RunState,
    ToolApprovalItem,
    get_current_span,
)
from agents.memory import is_openai_responses_compaction_aware_session
from agents.tool_context import ToolContext

from troth.kit import Bridge, Said, ToolRun, User, user_id_in
from troth_openai_agents._compat import chain_of, wrap_runner
from troth_openai_agents._turn import new_turn, outcome, user_of

current: ContextVar["TrackedRun | None"] = ContextVar("troth.openai_agents.run", default=None)
questions: WeakKeyDictionary[ToolApprovalItem, str] = WeakKeyDictionary()


class TrackedRun:
    """One call of `Runner.run` or `run_streamed`."""

    def __init__(self, input: Any, options: Mapping[str, Any]) -> None:
        self._input, self._config = input, options.get("run_config")
        self.session = options.get("session")
        self._conversation_id, self.is_chained = chain_of(input, options)
        # If a tool call began before any Troth memory was open, only its tracing span shows it.
        span = get_current_span()
        self._is_a_tools = isinstance(options.get("context"), ToolContext) or (
            span is not None and isinstance(span.span_data, FunctionSpanData)
        )
        self.author: User | None = None
        """Whose memory the run is stored in, once that is known."""
        self.input_is_stored = False
        self.filter_stored_input = False
        self.question = Said("")
        self.resumed = input.get_interruptions() if isinstance(input, RunState) else []
        self.asked: dict[str | None, str] = {}

    @property
    def is_kept_on_server(self) -> bool:
        """A compaction session may compact the server's copy of a request, and the block with it."""
        return self.is_chained or is_openai_responses_compaction_aware_session(self.session)

    @property
    def thread(self) -> str | None:
        with suppress(ValueError):  # a session on OpenAI's side has no id until it's used
            if self.session is not None:
                return str(self.session.session_id)
        return self._conversation_id or getattr(self._config, "group_id", None)

    def author_in(self, bridge: Bridge, context: Any) -> User:
        if self.author is None:
            user = user_of(bridge, context, self.thread)
            self.author = replace(user, captures=False) if self._is_a_tools else user
        return self.author

    def new_messages(self) -> int:
        """How many user messages the caller passed."""
        given = self._input.pending_input if isinstance(self._input, RunState) else self._input
        return len(new_turn(ItemHelpers.input_to_new_input_list(given)))

    async def finish(self, result: RunResult | RunResultStreaming) -> None:
        for item in result.interruptions:
            if item.call_id in self.asked:
                questions[item] = self.asked[item.call_id]
        if self.author and self.author.captures in (True, "all"):
            await self.author.acapture_reply(outcome(result))


def watch_runs() -> None:
    """Hooks every call in the process, since the agent that calls a tool may have no Troth memory."""
    wrap_runner(_watching, _watching_stream, _marking)


def _watching(inner: Any) -> Any:
    async def watched(runner: Any, starting_agent: Any, input: Any, **options: Any) -> Any:
        token = current.set(run := TrackedRun(input, options))
        try:
            result = await inner(runner, starting_agent, input, **options)
        finally:
            current.reset(token)
        await run.finish(result)
        return result

    return watched


def _watching_stream(inner: Any) -> Any:
    def watched(runner: Any, starting_agent: Any, input: Any, **options: Any) -> Any:
        token = current.set(run := TrackedRun(input, options))
        try:
            result = inner(runner, starting_agent, input, **options)  # its task takes the context along
        finally:
            current.reset(token)
        own_events = result.stream_events

        async def stream_events() -> AsyncIterator[Any]:
            async with aclosing(own_events()) as events:
                async for event in events:
                    yield event
            if vars(result).pop("stream_events", None):
                await run.finish(result)

        result.stream_events = stream_events
        return result

    return watched


def _marking(inner: Any) -> Any:
    async def marked(*, function_tool: Any, context: ToolContext[Any], arguments: str, **rest: Any) -> Any:
        with ToolRun(parsed(arguments), user_id_in(context.context), tool=function_tool.name):
            return await inner(function_tool=function_tool, context=context, arguments=arguments, **rest)

    return marked


def parsed(arguments: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    with suppress(ValueError, TypeError):  # the tool has its own answer to malformed arguments
        found |= json.loads(arguments)
    return found
