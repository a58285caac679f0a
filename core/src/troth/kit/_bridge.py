"""The `Bridge`, which resolves each turn of a framework to one user's memory."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from troth._client import identity
from troth._client.identity import Who
from troth._client.memory import AsyncMemory, Memory
from troth._model.errors import InvalidInput, MissingUser
from troth._model.requests import RecallQuery
from troth.kit._messages import Capture, as_id
from troth.kit._placement import OpenTurns
from troth.kit._similarity import EmbeddingScorer
from troth.kit._speaker import inside_a_tool
from troth.kit._user import User

AnyMemory = Memory | AsyncMemory
WhoFrom = Callable[[Any], Who | None]
"""Says whom a turn is about, given the framework's own context object."""

_NOBODY = Who()


class Bridge:
    """What an adapter holds in place of the memory. Any thread may use it."""

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: Capture = True,
        shared: Iterable[str] = (),
    ) -> None:
        if not isinstance(memory, Memory | AsyncMemory):
            raise InvalidInput(f"memory: must be a Memory or an AsyncMemory, not {type(memory).__name__}")
        if who is not None and not callable(who):
            raise InvalidInput("who: must be a function that returns troth.Who(user_id, scope, source)")
        if capture not in (True, False, None, "user", "all"):
            raise InvalidInput(f'capture: must be True, False, "user" or "all", not {capture!r:.40}')
        self.memory = memory if isinstance(memory, Memory) else memory.as_sync()
        self.who = who
        self.read_later = read_later
        self.captures: Capture = capture or False
        self.shared = tuple(RecallQuery(shared=shared).shared)  # type: ignore[arg-type]
        self._turns = OpenTurns()

    @property
    def opened_with(self) -> Mapping[str, object]:
        """The model, checker, embedder, signer and clock that the memory was given, if any."""
        return self.memory._connection.options

    @cached_property
    def similarity(self) -> Callable[[str, Sequence[str]], list[float]] | None:
        """Gives each text's cosine to a query, by the memory's embedder. None if this client has none."""
        embedder = self.opened_with.get("embedder")
        return None if embedder is None else EmbeddingScorer(embedder)

    def user(
        self, context: Any = None, *, user_id: object = None, scope: str | None = None, thread: object = None
    ) -> User:
        """Resolves the turn's user, scope and source. It does no I/O.

        Args:
            context: The framework's context object, which `who` is given.
            user_id: The framework's own id for the user, if it has one.
            scope: The framework's own scope. It counts only if nothing else names one.
            thread: The framework's own id for the conversation.
        """
        chosen = self.who(context) if self.who else None
        if not isinstance(chosen, Who | None):
            raise InvalidInput(f"who: must return troth.Who or None, not {type(chosen).__name__}")
        chosen, ambient = chosen or _NOBODY, identity.current() or _NOBODY
        native = None if user_id is None else str(user_id)
        owner = _agreed("user_id", chosen.user_id or ambient.user_id or native, self.memory.user_id)
        if owner is None:
            raise MissingUser(
                "this turn has no user: give the framework a user id, pass who= to the adapter, "
                "run inside troth.context(user_id=...), or open the memory with user_id="
            )
        scope = _agreed("scope", chosen.scope or ambient.scope, self.memory.scope) or scope
        source = chosen.source or ambient.source or "user"
        captures = False if inside_a_tool() else self.captures
        memory, shared = self.memory.for_user(owner, scope), tuple(one for one in self.shared if one != owner)
        return User(
            memory,
            source,
            self.read_later,
            captures,
            as_id(thread),
            shared,
            _native_id=ambient.user_id or native,
            _turns=self._turns,
        )

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _agreed(name: str, given: str | None, bound: str | None) -> str | None:
    if given is not None and bound is not None and given != bound:
        raise InvalidInput(
            f"this turn has {name}={given!r}, but the memory is bound to {bound!r}; "
            f"open the memory without {name}= to serve several"
        )
    return bound if given is None else given
