"""Capture in the session, which sees each message once; recall in the filter, which saves nothing."""

import inspect
from dataclasses import replace
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from agents import RunConfig, RunContextWrapper, Session, SessionSettings, SQLiteSession, TResponseInputItem
from agents.run import CallModelData, ModelInputData
from agents.tool_context import ToolContext

from troth import InvalidInput
from troth.kit import AnyMemory, Bridge, Said, WhoFrom, caller
from troth_openai_agents._turn import PROMPT_ROLES, new_turn, query_of, role_of, text_of, user_of

Wrapper = RunContextWrapper[Any] | None


class TrothSession:
    """A session that also stores what the user says in Troth. `run_config` shows it to the model.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the run's `context`, says whom it's about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: Pass False for an agent whose messages another model writes. It then stores nothing.
        session: Keeps the transcript. By default it lasts as long as this object.
    """

    session_id: str
    session_settings: SessionSettings | None

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: bool = True,
        session: Session | None = None,
    ) -> None:
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture)
        self._session = SQLiteSession(uuid4().hex) if session is None else session
        self._captured_early: WeakKeyDictionary[RunContextWrapper[Any], list[Said]] = WeakKeyDictionary()
        if not hasattr(self._session, "add_items"):
            raise InvalidInput(f"session: must be a Session, such as SQLiteSession(id), not {session!r}")

    # The SDK passes the run's context only if all four methods name `wrapper`.
    async def get_items(self, limit: int | None = None, wrapper: Wrapper = None) -> list[TResponseInputItem]:
        return await self._session.get_items(limit, **_passing(wrapper, self._session.get_items))

    async def add_items(self, items: list[TResponseInputItem], wrapper: Wrapper = None) -> None:
        if wrapper is None or self._captured_early.pop(wrapper, None) != new_turn(items):
            await self._capture(items, wrapper)
        await self._session.add_items(items, **_passing(wrapper, self._session.add_items))

    async def pop_item(self, wrapper: Wrapper = None) -> TResponseInputItem | None:
        return await self._session.pop_item(**_passing(wrapper, self._session.pop_item))

    async def clear_session(self, wrapper: Wrapper = None) -> None:
        """Clears the transcript. What Troth has stored stays."""
        await self._session.clear_session(**_passing(wrapper, self._session.clear_session))

    async def _capture(self, items: list[TResponseInputItem], wrapper: Wrapper) -> None:
        # An agent that runs as a tool is given a `ToolContext`, and a message that a model wrote.
        if not isinstance(wrapper, ToolContext) and (said := new_turn(items)):
            await user_of(self._bridge, wrapper.context if wrapper else None).acapture(said)

    def __getattr__(self, name: str) -> Any:
        # Not the private names: the SDK would write through some of them, past `add_items`.
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._session, name)


def run_config(memory: AnyMemory, *, who: WhoFrom | None = None, base: RunConfig | None = None) -> RunConfig:
    """A `RunConfig` that shows the model what holds, afresh for each call.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the run's `context`, says whom it's about.
        base: Your own settings. Its `call_model_input_filter` runs first.
    """
    bridge, config = Bridge(memory, who=who), base or RunConfig()

    async def recall(call: CallModelData[Any]) -> ModelInputData:
        await _capture_streamed_input()
        query = query_of(call.model_data.input)
        own_filter = config.call_model_input_filter
        data = own_filter(call) if own_filter else call.model_data
        filtered = await data if inspect.isawaitable(data) else data
        return _showing(await user_of(bridge, call.context).arecall(query), filtered)

    return replace(config, call_model_input_filter=recall)


async def _capture_streamed_input() -> None:
    """A streamed run saves its input only after the filter, which would then show a value that just ended."""
    turn = caller("agents.run_internal.run_loop") or {}
    session, stream = turn.get("session"), turn.get("streamed_result")
    if isinstance(session, TrothSession) and stream is not None and not stream._stream_input_persisted:
        items, wrapper = stream._original_input_for_persistence or [], turn["context_wrapper"]
        await session._capture(items, wrapper)
        session._captured_early[wrapper] = new_turn(items)


def _passing(wrapper: Wrapper, method: Any) -> dict[str, Any]:
    return {"wrapper": wrapper} if wrapper and "wrapper" in inspect.signature(method).parameters else {}


def _showing(block: str, data: ModelInputData) -> ModelInputData:
    """Ends the instructions with the block. A conversation kept on OpenAI's side would save an item."""
    if not block:
        return data
    prompt, items = data.instructions, data.input
    if not prompt and items and role_of(items[0]) in PROMPT_ROLES:
        prompt, items = text_of(items[0]), items[1:]
    return ModelInputData(items, f"{prompt}\n\n{block}" if prompt else block)
