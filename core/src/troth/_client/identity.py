"""`troth.context`: the current user, scope and source, for a memory that isn't bound to them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from troth._model.fields import Id, checked


@checked
class Who:
    """The user that a turn is about, the scope of their memory, and the source that speaks."""

    user_id: Id | None = None
    scope: Id | None = None
    source: Id | None = None


_current: ContextVar[Who | None] = ContextVar("troth.context", default=None)


def current() -> Who | None:
    """What the innermost `troth.context` says."""
    return _current.get()


@contextmanager
def context(user_id: str | None = None, scope: str | None = None, source: str | None = None) -> Iterator[Who]:
    """Sets the user, scope and source for this thread or task. What is left out stays as it was."""
    given, outer = Who(user_id, scope, source), current() or Who()
    who = Who(given.user_id or outer.user_id, given.scope or outer.scope, given.source or outer.source)
    token = _current.set(who)
    try:
        yield who
    finally:
        _current.reset(token)
