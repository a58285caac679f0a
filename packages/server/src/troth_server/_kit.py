"""The adapter kit over HTTP, so that an adapter in another language gives a model the same text."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from troth import TrothError
from troth._service import Address, Id, Mutation, Operation, adapter, checked, input_error, view_through
from troth._service.engine import Grant, LocalTransport
from troth.kit import BadToolCall, Bridge, Capture, Guard, Need, Said, User, explain, toolset
from troth_server._auth import bearer
from troth_server._limits import with_body_limit
from troth_server._service import Service
from troth_server._threads import user_in

R = TypeVar("R")


class GrantTransport(LocalTransport):
    """Calls the engine with one API key's permissions, for one request."""

    def __init__(self, service: Service, grant: Grant) -> None:
        super().__init__(service.engine, partial(service.run, grant=grant))
        self.grant = grant
        self.idempotency_key: str | None = None
        """Applied to the write that a tool or a guard makes, so that a retry doesn't repeat it."""
        self.failure: TrothError | None = None

    def call(self, operation: Operation[..., R], request: Any, address: Address) -> R:
        if self.idempotency_key and isinstance(request, Mutation):
            request = replace(request, idempotency_key=self.idempotency_key)
        try:
            return super().call(operation, request, address)
        except TrothError as error:
            self.failure = error
            raise


class KitReply(NamedTuple):
    text: str
    """For the model."""
    failed: bool = False
    """The tool didn't run, and the text says why."""


@checked
class KitCall(ABC):
    user_id: Id
    scope: Id | None

    @abstractmethod
    def run(self, transport: GrantTransport) -> KitReply: ...

    def user(self, transport: GrantTransport, source: str = "user") -> User:
        return User(
            view_through(transport, Address(transport.grant.tenant, self.user_id, self.scope)), source
        )


@checked
class KitMessage:
    text: str
    id: str
    """With the same text, it is stored once however often it's sent."""
    role: Literal["user", "assistant", "tool"] = "user"
    name: str | None = None
    inferred: bool = False
    """It has the role "user", but a model may have written it."""


@checked
class KitTurn(KitCall):
    """Stores what was just said, and returns the memory block for the query."""

    source: Id
    said: list[KitMessage]
    query: str | None
    """Null only stores, as for a reply."""
    thread: str | None = None
    capture: Capture = True
    shared: Sequence[Id] = ()
    seen: Sequence[str] = ()
    """The texts of the request's messages, oldest first. They aren't shown again."""

    def run(self, transport: GrantTransport) -> KitReply:
        bridge = Bridge(self.user(transport).memory, capture=self.capture, shared=self.shared)
        user = replace(bridge.user(thread=self.thread), source=self.source)
        said = [Said(each.text, each.id, None, each.role, each.name, each.inferred) for each in self.said]
        if self.query is None:
            user.capture(said)
            return KitReply("")
        return KitReply(user.recall(self.query, after=said, seen=self.seen))


@checked
class KitTool(KitCall):
    """Runs a model's call of a memory tool, and returns what to tell it, even of its own mistake."""

    name: str
    arguments: Any
    source: Id
    origin: str
    idempotency_key: Id
    shared: Sequence[Id] = ()

    def run(self, transport: GrantTransport) -> KitReply:
        transport.idempotency_key = self.idempotency_key
        [tool] = toolset(source=self.source, origin=self.origin, include=[self.name])
        try:
            return KitReply(tool.run(replace(self.user(transport), shared=self.shared), self.arguments))
        except BadToolCall as mistake:
            return KitReply(explain(mistake), failed=True)


@checked
class KitGuard(KitCall):
    """Fails with what to tell a model in place of running a tool, or puts on record that it may run."""

    name: str
    arguments: dict[str, Any]
    needs: list[Need]
    idempotency_key: Id

    def run(self, transport: GrantTransport) -> KitReply:
        transport.idempotency_key = self.idempotency_key
        refusal = Guard(self.name, self.needs).refusal(self.user(transport), self.arguments)
        if transport.failure:  # the guard swallowed it, but the client must retry or log it
            raise transport.failure
        return KitReply(refusal or "", failed=refusal is not None)


CALLS: dict[str, type[KitCall]] = {"turn": KitTurn, "tool": KitTool, "guard": KitGuard}


def kit_routes(service: Service) -> list[Route]:
    async def handle(kind: type[KitCall], http: Request) -> Response:
        secret = bearer(http)
        grant = await service.fast_pool(service.authenticate, secret)
        body = await with_body_limit(http, service.limits.max_body_bytes).body()

        def run() -> KitReply:
            try:
                call: KitCall = adapter(kind).validate_json(body)
            except ValidationError as error:
                raise input_error(error) from None
            return call.run(GrantTransport(service, grant))

        return JSONResponse((await service.slow_pool.for_user(secret, user_in(body), run))._asdict())

    return [Route(f"/v1/kit/{name}", partial(handle, kind), methods=["POST"]) for name, kind in CALLS.items()]
