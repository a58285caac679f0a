"""Callbacks that run when the process opens its first memory."""

from collections.abc import Callable

_callbacks: list[Callable[[], object]] = []
_is_in_use = False


def on_first_use(callback: Callable[[], object]) -> None:
    """Calls `callback` once: when the process first opens a memory, or now if it already has.

    An adapter registers its tool-call hooks this way. Importing it then patches nothing, and the hooks are
    in place even if its own memory object is first made inside a tool call.
    """
    _callbacks.append(callback)
    if _is_in_use:
        mark_in_use()


def mark_in_use() -> None:
    global _is_in_use
    _is_in_use = True
    while True:
        try:
            callback = _callbacks.pop()
        except IndexError:  # checking first would race with another thread
            return
        callback()
