"""Wraps the steps of an Agno run, since a store sees neither the model's request nor its reply.

An agent that has no Troth store behaves as before.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from inspect import signature
from typing import Any
from weakref import WeakValueDictionary, finalize

from agno.metrics import ModelType
from agno.models.base import Model
from agno.models.message import Message

from troth import InvalidInput
from troth.kit import Bridge, inside_a_tool, off_loop
from troth_agno import _compat
from troth_agno._compat import patch
from troth_agno._request import Prompt
from troth_agno._run import TrackedRun
from troth_agno._turn import as_messages, new_turn

is_building_a_prompt = ContextVar("troth.agno.is_building_a_prompt", default=False)
"""Agno then asks each store for text for the system message, where the block doesn't belong."""

_runs: dict[int, list[TrackedRun]] = {}  # by the id of Agno's `RunOutput`, which can't be hashed
_watched: WeakValueDictionary[str, Message] = WeakValueDictionary()
_signature = cache(signature)


class BridgedStore:
    """The base class by which the wrappers recognise a Troth store on an agent or a team."""

    _bridge: Bridge


def is_watched(messages: list[Message]) -> bool:
    """Whether these are the messages of a run, which stores them itself."""
    return any(each.id in _watched for each in messages)


@cache
def patch_framework() -> None:
    patch(_compat.SET_UP, _requiring_a_db)
    patch(_compat.START + _compat.CONTINUE, _starting)
    patch(_compat.ASTART, _astarting)
    patch(_compat.CALL, _calling)
    patch(_compat.ACALL, _acalling)
    patch(_compat.STREAM, _streaming)
    patch(_compat.ASTREAM, _astreaming)


def _bridges(owner: Any) -> list[Bridge]:
    stores = getattr(owner.learning, "custom_stores", None) or {}
    return [store._bridge for store in stores.values() if isinstance(store, BridgedStore)]


def _requiring_a_db(stock: Any) -> Any:
    def set_up(owner: Any) -> None:
        if owner.db is None and _bridges(owner):
            raise InvalidInput("db: without one Agno would run with no memory; db=InMemoryDb() is enough")
        stock(owner)

    return set_up


def _starting(stock: Any) -> Any:
    def start(owner: Any, *args: Any, **kwargs: Any) -> Any:
        with _opening(stock, owner, args, kwargs):
            return _watch(owner, stock(owner, *args, **kwargs))

    return start


def _astarting(stock: Any) -> Any:
    async def start(owner: Any, *args: Any, **kwargs: Any) -> Any:
        with _opening(stock, owner, args, kwargs):
            return _watch(owner, await stock(owner, *args, **kwargs))

    return start


@contextmanager
def _opening(stock: Any, owner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[None]:
    bridges = _bridges(owner)
    if bridges:
        given = _signature(stock).bind(owner, *args, **kwargs).arguments
        output, recalls = given["run_response"], owner.add_learnings_to_context
        is_continued = "continue" in stock.__name__  # its input was stored before the pause
        input = None if is_continued else given.get("input", given.get("input_message"))
        said = new_turn(as_messages(input, output.run_id))
        is_member = getattr(owner, "team_id", None) or getattr(owner, "parent_team_id", None)
        captures = not is_member and not inside_a_tool()
        if id(output) not in _runs:
            finalize(output, _runs.pop, id(output))
        context = given["run_context"]
        _runs[id(output)] = [
            TrackedRun(each, context, output.run_id, said, captures, recalls) for each in bridges
        ]
    token = is_building_a_prompt.set(bool(bridges and owner.add_learnings_to_context))
    try:
        yield
    finally:
        is_building_a_prompt.reset(token)


def _watch(owner: Any, built: Any) -> Any:
    if _bridges(owner):
        _watched.update({each.id: each for each in built.messages if not each.from_history})
    return built


def _runs_of(model: Model, call: dict[str, Any]) -> list[TrackedRun]:
    """The tracked runs of this model call. Empty for a model that only parses or rewrites the reply."""
    return _runs.get(id(call.get("run_response")), []) if model.model_type == ModelType.MODEL else []


def _showing(runs: list[TrackedRun], model: Model, call: dict[str, Any], is_async: bool = False) -> Model:
    """Puts a copy of the messages, with the block, in the call. Returns the model to make it with."""
    messages = call.get("messages", [])
    for run in runs:
        prompt = Prompt(model, call["messages"])
        placement = run.place(prompt, messages)
        model, call["messages"] = prompt.model(placement, is_async=is_async), prompt.messages(placement)
    return model


async def _ashowing(runs: list[TrackedRun], model: Model, call: dict[str, Any]) -> Model:
    return await off_loop(_showing, runs, model, call, is_async=True) if runs else model


def _calling(stock: Any) -> Any:
    def process(model: Model, *args: Any, **call: Any) -> None:
        runs = _runs_of(model, call)
        stock(_showing(runs, model, call), *args, **call)
        for run in runs:
            run.finish(call["assistant_message"])

    return process


def _acalling(stock: Any) -> Any:
    async def process(model: Model, *args: Any, **call: Any) -> None:
        runs = _runs_of(model, call)
        await stock(await _ashowing(runs, model, call), *args, **call)
        for run in runs:
            await run.afinish(call["assistant_message"])

    return process


def _streaming(stock: Any) -> Any:
    def process(model: Model, *args: Any, **call: Any) -> Iterator[Any]:
        runs = _runs_of(model, call)
        yield from stock(_showing(runs, model, call), *args, **call)
        for run in runs:
            run.finish(call["assistant_message"])

    return process


def _astreaming(stock: Any) -> Any:
    async def process(model: Model, *args: Any, **call: Any) -> AsyncIterator[Any]:
        runs = _runs_of(model, call)
        async for delta in stock(await _ashowing(runs, model, call), *args, **call):
            yield delta
        for run in runs:
            await run.afinish(call["assistant_message"])

    return process
