"""Finding a turn's words and its user in what a framework hands over."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import Any, TypeVar

M = TypeVar("M")


def unanswered(messages: Sequence[M], is_reply: Callable[[M], bool]) -> list[M]:
    """The messages after the last reply, oldest first. Any before them are a transcript, and not news."""
    return list(takewhile(lambda message: not is_reply(message), reversed(messages)))[::-1]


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
