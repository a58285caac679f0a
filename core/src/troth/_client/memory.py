"""The two clients. They share every method, and differ only in whether it's awaited."""

from typing import Any, Self, TypeVar

from troth._client import dumps, flows, identity, settings
from troth._client.binding import Awaited, Binding, Blocking
from troth._client.connection import Clock, Connection, Target, connect
from troth._client.methods import Method, method, run
from troth._client.transport import Transport
from troth._config import SlotSource
from troth._model import operations as op
from troth._model.errors import InvalidInput, MissingUser
from troth._model.fields import check_id, naming
from troth._model.knowledge import Embedder, Model
from troth._model.operations import DEFAULT_TENANT, Address
from troth._reading.protocol import Reader
from troth._signing import Signer

C = TypeVar("C", bound="BaseMemory")


class _NotPicklable(InvalidInput, TypeError):
    """A `TypeError` too, which is what callers of `pickle` look for."""


class BaseMemory(Binding):
    def __init__(
        self,
        target: Target | None = None,
        *,
        user_id: str | None = None,
        scope: str | None = None,
        tenant: str | None = None,
        slots: SlotSource | None = None,
        model: str | Model | None = None,
        reader: Reader | None = None,
        checker: str | Model | None = None,
        embedder: str | Embedder | None = None,
        api_key: str | None = None,
        signer: Signer | str | None = None,
        clock: Clock | None = None,
        cache_mb: int | None = None,
    ) -> None:
        """Opens a memory.

        Args:
            target: A file path, ":memory:", "postgresql://…" or "http(s)://…". By default `TROTH_URL`,
                or else a file in the user's data folder.
            user_id: Whom the memory is about. Without it, use `for_user` or `troth.context`.
            scope: Keeps this memory apart from the same user's others.
            tenant: Owns the slots, trust and policy. Over HTTP the key fixes it.
            slots: A preset's name, a TOML file, a `Slot`, or a list of these. It only adds.
            model: "provider:name" or a callable, to read messages and to answer `ask`.
            reader: Reads the user's turns in the model's place: a `ModelReader`, or one of your own.
            checker: A second model, which may approve a change that gate "unclear" held.
            embedder: "local", "provider:name" or a callable, to rank recall by meaning.
            api_key: For a server. By default `TROTH_API_KEY`.
            signer: Signs every claim and message that this client sends.
            clock: Returns the time, as an aware datetime.
            cache_mb: How much RAM the users' open memories may take together. By default 512.
        """
        who = identity.Who(user_id, scope)
        with naming("tenant"):
            self._bound = Address(
                DEFAULT_TENANT if tenant is None else check_id(tenant), who.user_id, who.scope
            )
        self._is_view = self._overrides_context = False
        self._connection = connect(
            target,
            model=model,
            reader=reader,
            checker=checker,
            embedder=embedder,
            api_key=api_key,
            signer=signer,
            clock=clock,
            cache_mb=cache_mb,
        )
        if slots is not None:
            try:
                run(self, settings.declare_missing(slots))
            except BaseException:
                self._connection.transport.close()
                raise

    remember = method(op.REMEMBER, via=flows.remember)
    reread = method(op.REREAD, via=flows.with_reader)
    set = method(op.SET, via=flows.write)
    add = method(op.ADD, via=flows.write)
    retract = method(op.RETRACT, via=flows.write)
    write = method(op.WRITE, via=flows.write)
    observe = method(op.OBSERVE)
    prune = method(op.PRUNE)
    record_decision = method(op.RECORD_DECISION)
    repair = Method(flows.repair)

    get = method(op.GET)
    check = method(op.CHECK, via=flows.with_reader)
    recall = method(op.RECALL)
    messages = method(op.MESSAGES)
    ask = method(op.ASK, via=flows.ask)
    facts = method(op.FACTS)
    history = method(op.HISTORY)
    decisions = method(op.DECISIONS)
    inspect = method(op.INSPECT)
    changes = method(op.CHANGES, via=flows.changes)
    users = method(op.USERS)

    pending = method(op.PENDING)
    approve = method(op.APPROVE)
    reject = method(op.REJECT)
    undo = method(op.UNDO)
    correct = method(op.CORRECT)

    rules = method(op.RULES)
    declare = Method(settings.declare)
    set_policy = Method(settings.set_policy)
    trust = method(op.TRUST)
    register_signer = method(op.REGISTER_SIGNER)
    revoke_signer = method(op.REVOKE_SIGNER)
    create_key = method(op.CREATE_KEY)
    list_keys = method(op.LIST_KEYS)
    revoke_key = method(op.REVOKE_KEY)

    checkpoint = method(op.CHECKPOINT)
    verify = method(op.VERIFY)
    erase = method(op.ERASE)
    export = Method(dumps.export)
    restore = Method(dumps.restore)
    salvage = method(op.SALVAGE)

    def __init_subclass__(cls) -> None:
        if BaseMemory not in cls.__bases__:
            return  # a user's subclass inherits the methods, and may override them
        for name, member in vars(BaseMemory).items():
            if isinstance(member, Method):
                member.install(cls, name)

    @property
    def target(self) -> str:
        return self._connection.target

    @property
    def tenant(self) -> str:
        return self._bound.tenant

    @property
    def user_id(self) -> str | None:
        return self._bound.user_id

    @property
    def scope(self) -> str | None:
        return self._bound.scope

    def for_user(self, user_id: str, scope: str | None = None) -> Self:
        """A cheap view of one user's memory, in this memory's scope unless another is given."""
        if user_id is None:
            raise MissingUser("for_user got None; pass the id of the user that the memory is about")
        who = identity.Who(user_id, scope)
        view = self._view(type(self))
        view._bound = Address(self.tenant, who.user_id, who.scope or self.scope)
        view._overrides_context = True
        return view

    def as_sync(self) -> "Memory":
        """A view of the same memory whose methods block."""
        return self._view(Memory)

    def as_async(self) -> "AsyncMemory":
        """A view of the same memory whose methods are awaited."""
        return self._view(AsyncMemory)

    def __copy__(self) -> Self:
        return self._view(type(self))

    def __deepcopy__(self, memo: object) -> Self:
        """Frameworks copy their agents, and a copy must reach the same store."""
        return self._view(type(self))

    def __reduce__(self) -> tuple[Any, ...]:
        """The receiver opens the store for itself. A pickle may be saved anywhere, so it holds no secret."""
        connection = self._connection
        if connection.reopen_at is None:
            raise _NotPicklable(
                'this memory can\'t be pickled, since it is ":memory:" or was opened with a secret (api_key, '
                "signer, or a password in its URL). Open one in each process, or put the secret in "
                "TROTH_API_KEY or PGPASSWORD"
            )
        target = connection.reopen_at
        return _reopened, (type(self), target, dict(connection.options), self._bound, self._overrides_context)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} tenant={self.tenant!r} user_id={self.user_id!r} scope={self.scope!r}>"

    def _view(self, kind: type[C]) -> C:
        view = object.__new__(kind)
        view.__dict__.update(self.__dict__, _is_view=True)
        return view


class Memory(BaseMemory, Blocking):
    """A memory whose methods block. It is safe to share between threads."""

    def close(self) -> None:
        """Releases the store. Closing a view does nothing."""
        if not self._is_view:
            self._connection.transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _reopened(kind: type[C], target: str, options: dict[str, Any], bound: Address, overrides: bool) -> C:
    client = object.__new__(kind)
    BaseMemory.__init__(client, target, **options)
    client._bound, client._overrides_context = bound, overrides
    return client


def view_through(transport: Transport, address: Address) -> Memory:
    """A memory on a transport that somebody else owns. Servers run the adapter kit on these."""
    view = object.__new__(Memory)
    view._bound, view._connection = address, Connection("", transport)
    view._is_view = view._overrides_context = True
    return view


class AsyncMemory(BaseMemory, Awaited):
    """A memory whose methods are awaited, and never block the event loop."""

    async def close(self) -> None:
        """Releases the store. Closing a view does nothing."""
        if not self._is_view:
            await self._connection.transport.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()
