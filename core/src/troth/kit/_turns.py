"""Finding a turn's words and its user in what a framework hands over."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from itertools import takewhile
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import to_json

from troth.kit._messages import Said

M = TypeVar("M")


def unanswered(messages: Sequence[M], is_reply: Callable[[M], bool]) -> list[M]:
    """The messages after the last reply, oldest first. Earlier ones are history, and aren't new."""
    return list(takewhile(lambda message: not is_reply(message), reversed(messages)))[::-1]


def reply_of(output: object) -> list[Said]:
    """A run's final output as the assistant's turn: text as it is, and data as JSON. Nothing else."""
    if isinstance(output, str):
        return [Said(output, role="assistant")]
    if isinstance(output, BaseModel | dict | list | tuple | int | float) or is_dataclass(output):
        with suppress(ValueError):  # binary data, or an object that JSON has no form for
            return [Said(to_json(output).decode(), role="assistant")]
    return []


def user_id_in(context: object) -> object:
    """The `user_id` of an app's own context, be that a mapping or an object."""
    return context.get("user_id") if isinstance(context, Mapping) else getattr(context, "user_id", None)


def caller(*modules: str) -> Mapping[str, Any] | None:
    """The variables of the nearest function in one of these modules that led to this call.

    Deprecated: the stack ends at each task and thread, so this misses a sub-agent there. Use `ToolRun`.
    """
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") not in modules:
        frame = frame.f_back
    return frame.f_locals if frame else None
