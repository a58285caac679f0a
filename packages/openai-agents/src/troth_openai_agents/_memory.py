"""`TrothSession`, which captures each message, and `run_config`, whose input filter adds the block."""

import inspect
import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any
from uuid import uuid4

from agents import RunConfig, RunContextWrapper, Session, SessionSettings, SQLiteSession, TResponseInputItem
from agents.run import CallModelData, ModelInputData
from agents.tool_context import ToolContext

from troth import InvalidInput
from troth.kit import AnyMemory, Bridge, Capture, WhoFrom, on_first_use
from troth_openai_agents._request import Prompt, chains
from troth_openai_agents._run import TrackedRun, current, watch_runs
from troth_openai_agents._turn import new_turn, user_of

on_first_use(watch_runs)

Wrapper = RunContextWrapper[Any] | None

logger = logging.getLogger("troth.openai_agents")


class TrothSession:
    """A session that also stores each turn in Troth. `run_config` shows the model what holds.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the run's `context`, says whom it's about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: True stores the user's turns and final replies, "user" only the user's, "all" tool
            results too, and False nothing.
        session: Keeps the transcript. By default it lasts as long as this object.
        shared: Other users whose memories `run_config` recalls too.
    """

    session_id: str
    session_settings: SessionSettings | None

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: Capture = True,
        session: Session | None = None,
        shared: Iterable[str] = (),
    ) -> None:
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture, shared=shared)
        self._session = SQLiteSession(uuid4().hex) if session is None else session
        if not hasattr(self._session, "add_items"):
            raise InvalidInput(f"session: must be a Session, such as SQLiteSession(id), not {session!r}")

    # The SDK passes the run's context only if all four methods name `wrapper`.
    async def get_items(self, limit: int | None = None, wrapper: Wrapper = None) -> list[TResponseInputItem]:
        return await self._session.get_items(limit, **_passing(wrapper, self._session.get_items))

    async def add_items(self, items: list[TResponseInputItem], wrapper: Wrapper = None) -> None:
        await self._capture(items, wrapper)
        await self._session.add_items(items, **_passing(wrapper, self._session.add_items))

    async def pop_item(self, wrapper: Wrapper = None) -> TResponseInputItem | None:
        return await self._session.pop_item(**_passing(wrapper, self._session.pop_item))

    async def clear_session(self, wrapper: Wrapper = None) -> None:
        """Clears the transcript. What Troth has stored stays."""
        await self._session.clear_session(**_passing(wrapper, self._session.clear_session))

    async def _capture(self, items: list[TResponseInputItem], wrapper: Wrapper) -> None:
        said, context, run = new_turn(items), wrapper.context if wrapper else None, current.get()
        if run is None or run.session is not self:  # the app's own call, or a session around this one
            # An agent that runs as a tool is given a `ToolContext`, and a message that a model wrote.
            if said and not isinstance(wrapper, ToolContext):
                await user_of(self._bridge, context, getattr(self, "session_id", None)).acapture(said)
            return
        user = run.author_in(self._bridge, context)
        if said and run.filter_stored_input:
            run.filter_stored_input = False
        elif said:
            run.input_is_stored = True
            await user.acapture(said)

    def __getattr__(self, name: str) -> Any:
        # Not the private names: the SDK would write through some of them, past `add_items`.
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._session, name)


def run_config(
    memory: AnyMemory,
    *,
    who: WhoFrom | None = None,
    base: RunConfig | None = None,
    read_later: bool = False,
    capture: Capture | None = None,
    shared: Iterable[str] = (),
) -> RunConfig:
    """A `RunConfig` that shows the model what holds, afresh for each call.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the run's `context`, says whom it's about.
        base: Your own settings. Its `call_model_input_filter` runs first.
        read_later: As for `TrothSession`.
        capture: What to store of a run that has no `TrothSession`, as in a chain. By default, nothing.
        shared: Other users whose memories are recalled too.
    """
    bridge = Bridge(memory, who=who, read_later=read_later, capture=capture or False, shared=shared)
    config = base or RunConfig()

    async def recall(call: CallModelData[Any]) -> ModelInputData:
        # A custom runner isn't tracked. The run may be chained, so only `instructions` is safe.
        run = current.get() or TrackedRun([], {"auto_previous_response_id": True})
        if run.is_chained and capture is None:
            _warn_of_chain()
        session = run.session._bridge if isinstance(run.session, TrothSession) else None
        if session or bridge.captures:
            await _capture_input(run, session or bridge, call)
        user = user_of(bridge, call.context, run.thread)
        if session and run.author:
            user = replace(user, shared=tuple(dict.fromkeys([*user.shared, *run.author.shared])))

        own_filter = config.call_model_input_filter
        data = own_filter(call) if own_filter else call.model_data
        prompt = Prompt(await data if inspect.isawaitable(data) else data)
        is_chained = run.is_kept_on_server or any(
            map(chains, (config.model_settings, call.agent.model_settings))
        )
        asked = [said for said in prompt.said if said.role == "user"]
        run.question = asked[-1] if asked else run.question
        # After a tool call, a chain's request holds only the result.
        request = [run.question, *prompt.said] if is_chained and not asked else prompt.said
        return prompt.showing(await user.aplace(request, chained=is_chained))

    return replace(config, call_model_input_filter=recall)


async def _capture_input(run: TrackedRun, bridge: Bridge, call: CallModelData[Any]) -> None:
    """A streamed run saves its input only after the filter, which would then show a value that just ended."""
    user = run.author_in(bridge, call.context)
    if not run.input_is_stored:
        run.input_is_stored = True
        if count := run.new_messages():  # the request may also end with those of a run that failed
            await user.acapture(new_turn(call.model_data.input)[-count:])
            run.filter_stored_input = True


@cache
def _warn_of_chain() -> None:
    logger.warning(
        "A chained run has no TrothSession, so its turns aren't stored. "
        "Give run_config capture=True to store them, or capture=False if you do that yourself."
    )


def _passing(wrapper: Wrapper, method: Any) -> dict[str, Any]:
    return {"wrapper": wrapper} if wrapper and _takes_wrapper(getattr(method, "__func__", method)) else {}


@lru_cache(maxsize=64)
def _takes_wrapper(function: Any) -> bool:
    return "wrapper" in inspect.signature(function).parameters
