"""Capture as a run goes, and recall before each model call."""

from collections.abc import Iterable
from typing import Any

from google.adk.agents import Context, InvocationContext
from google.adk.events import Event
from google.adk.models.llm_request import LlmRequest
from google.adk.plugins import BasePlugin
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.load_memory_tool import LoadMemoryResponse
from google.adk.tools.preload_memory_tool import PreloadMemoryTool

from troth import InvalidInput
from troth.kit import MEMORY_TOOLS, AnyMemory, Bridge, Capture, User, WhoFrom, on_first_use
from troth_adk._compat import runs_as_a_tool
from troth_adk._request import place_block
from troth_adk._service import TrothMemoryService
from troth_adk._speaker import end_tool, start_tool, watch_tools
from troth_adk._turn import new_turn, said_in, user_of

on_first_use(watch_tools)


class TrothPlugin(BasePlugin):
    """Stores each turn, and shows the model what holds. Nothing enters the session.

    Args:
        memory: A `Memory` or an `AsyncMemory`. Without one, it uses the runner's `TrothMemoryService`.
        who: Given the run's `Session`, says whom it's about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: True stores the user's turns and final replies, "user" only the user's, "all" tool
            results too, and False nothing.
        shared: Other users whose memories are recalled too.
        name: The plugin's name in its app.
    """

    def __init__(
        self,
        memory: AnyMemory | None = None,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: Capture = True,
        shared: Iterable[str] = (),
        name: str = "troth",
    ) -> None:
        super().__init__(name)
        if memory is None and (who or read_later or capture is not True or shared):
            raise InvalidInput(
                "these options need a memory; without one, give them to the TrothMemoryService"
            )
        self._bridge = (
            None
            if memory is None
            else Bridge(memory, who=who, read_later=read_later, capture=capture, shared=shared)
        )

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> None:
        # Not in `before_model_callback`: `preload_memory` runs earlier, and some agents call no model.
        if not runs_as_a_tool(invocation_context):
            await self._user(invocation_context).acapture(new_turn(invocation_context))

    async def on_event_callback(self, *, invocation_context: InvocationContext, event: Event) -> None:
        # Not after the run, which a caller that stops at the final reply never reaches.
        if event.author != "user" and not runs_as_a_tool(invocation_context) and (said := said_in(event)):
            await self._user(invocation_context).acapture_reply(said)

    async def before_model_callback(self, *, callback_context: Context, llm_request: LlmRequest) -> None:
        invocation = callback_context.get_invocation_context()
        if not _preloads_troth(invocation):
            await place_block(self._user(invocation), invocation, llm_request)

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context
    ) -> None:
        if tool.name not in MEMORY_TOOLS:
            start_tool(tool_context, tool_args)

    async def after_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context, result: object
    ) -> dict[str, Any] | None:
        """`load_memory` returns an object that only Gemini's client can send."""
        end_tool(tool_context)
        if isinstance(result, LoadMemoryResponse):
            return {"result": result.model_dump(mode="json", exclude_none=True)}
        return None

    async def on_tool_error_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context, error: BaseException
    ) -> None:
        end_tool(tool_context)

    def _user(self, invocation: InvocationContext) -> User:
        if self._bridge:
            return user_of(self._bridge, invocation.session)
        if not isinstance(invocation.memory_service, TrothMemoryService):
            raise InvalidInput("TrothPlugin needs a memory: pass one, or run with a TrothMemoryService")
        return user_of(invocation.memory_service._bridge, invocation.session)


def _preloads_troth(invocation: InvocationContext) -> bool:
    return isinstance(invocation.memory_service, TrothMemoryService) and any(
        isinstance(tool, PreloadMemoryTool) for tool in getattr(invocation.agent, "tools", ())
    )
