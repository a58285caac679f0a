"""A last resort, for what a framework knows and doesn't pass on."""

import inspect
from collections.abc import Mapping
from typing import Any


def caller(*modules: str) -> Mapping[str, Any] | None:
    """The variables of the nearest function in one of these modules that led to this call.

    It sees only this thread's stack, so call it before `off_loop`.
    """
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") not in modules:
        frame = frame.f_back
    return frame.f_locals if frame else None
