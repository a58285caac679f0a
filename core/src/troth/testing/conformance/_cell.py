"""Test helpers for one cell of the matrix: one framework, one mode and one transport."""

import asyncio
import logging
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from dataclasses import dataclass, replace
from typing import Any, TypeVar
from uuid import uuid4

import pytest

from troth._client.memory import Memory
from troth._client.transport import Transport
from troth._model.errors import TrothError, Unavailable
from troth._model.operations import Address, Operation, Permission
from troth.kit._errors import UNAVAILABLE
from troth.testing._driver import Driver, Setup, Turn
from troth.testing._scripted import ModelRequest, Reply, ScriptedModel, ToolCall
from troth.testing._store import SharedStore

T = TypeVar("T")

ALICE, BOB = "alice@example.com", "bob@example.com"
SCOPE = "shared"  # named, because some frameworks would otherwise bring a scope of their own


def row(number: int, only: str | None = None, *, option: str | None = None) -> Callable[[T], T]:
    """Puts a test in a row of the matrix, in both modes or `only` in one. A driver opts into an `option`."""
    modes = pytest.mark.parametrize("mode", [only] if only else ["backend", "tools"])
    return lambda test: pytest.mark.row(number, option=option)(modes(test))  # type: ignore[return-value]


def refund(account: str) -> str:
    """Refunds an account's last payment."""
    return f"Refunded {account}."


class FaultInjector:
    """Wraps an adapter's transport, to simulate an outage and to detect calls on the event loop."""

    def __init__(self) -> None:
        self.cut: set[Permission] = set()
        self.blocked_the_loop: list[str] = []
        self.loop_thread: threading.Thread | None = None

    def tap(self, memory: Memory) -> None:
        tapped: Any = _FaultyTransport(memory._connection.transport, self)
        memory._connection = replace(memory._connection, transport=tapped)

    def admit(self, operation: Operation[..., Any]) -> None:
        if operation.permission in self.cut:
            raise Unavailable("the test has cut the line")


@dataclass
class _FaultyTransport:
    transport: Transport
    wire: FaultInjector

    def call(self, operation: Operation[..., T], request: Any, address: Address) -> T:
        if threading.current_thread() is self.wire.loop_thread:
            self.wire.blocked_the_loop.append(operation.name)
        self.wire.admit(operation)
        return self.transport.call(operation, request, address)

    async def acall(self, operation: Operation[..., T], request: Any, address: Address) -> T:
        self.wire.admit(operation)
        return await self.transport.acall(operation, request, address)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.transport, name)


class Cell:
    def __init__(
        self,
        driver: type[Driver],
        mode: str,
        transport: str,
        store: SharedStore,
        model: ScriptedModel,
        log: pytest.LogCaptureFixture,
    ) -> None:
        self.driver, self.model, self.wire = driver, model, FaultInjector()
        self.as_tools, self.over_http = mode == "tools", transport == "http"
        self._store, self._log = store, log
        self._cleanup = ExitStack()
        self._runner = self._cleanup.enter_context(asyncio.Runner())
        self.admin = self._cleanup.enter_context(Memory(store.path, tenant=uuid4().hex, scope=SCOPE))
        """Direct access to the memory, for setting up a test and checking what was stored."""
        self.alice, self.bob = self.admin.for_user(ALICE), self.admin.for_user(BOB)
        self.key = self.admin.create_key("app", "agent").secret if self.over_http else None

    def open(self, **options: Any) -> Memory:
        """A new connection, as a process that has just started would make."""
        target = self._store.url if self.over_http else self._store.path
        memory = Memory(target, tenant=self.admin.tenant, scope=SCOPE, api_key=self.key, **options)
        self.wire.tap(self._cleanup.enter_context(memory))
        return memory

    def agent(self, build: Callable[[Setup], Driver] | None = None, **setup: Any) -> "Agent":
        """A new agent in this cell's mode, on a connection of its own unless `memory` is given."""
        setup = {"backend": not self.as_tools, "tools": self.as_tools} | setup
        memory = setup.pop("memory", None) or self.open()
        return Agent(self, (build or self.driver)(Setup(memory, self.model.url, api_key=self.key, **setup)))

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        """Runs a coroutine on this test's event loop."""
        self.wire.loop_thread = threading.current_thread()
        try:
            return self._runner.run(work, context=copy_context())
        finally:
            self.wire.loop_thread = None

    def said(self) -> list[Any]:
        """The value of every claim in Alice's memory, repeats and all."""
        return [fact.value for fact in self.alice.facts(state="all", repeats=True)]

    def holds(self, memory: Memory | None = None) -> list[Any]:
        return [fact.value for fact in (memory or self.alice).facts()]

    @contextmanager
    def reported(self, kind: type[TrothError]) -> Iterator[None]:
        """The turn inside must raise this error; or, if it ends well, must tell the log and the model."""
        self._log.clear()
        try:
            yield
        except Exception as error:
            if not _caused_by(error, kind):
                raise
        else:
            logged = [each.exc_info[1] for each in self._log.records if each.exc_info and _is_ours(each)]
            assert any(_caused_by(error, kind) for error in logged), f"no {kind.__name__} raised or logged"
            assert UNAVAILABLE in self.model.requests[-1].text, "the model wasn't told"
        finally:
            self.model.reset()

    def close(self) -> None:
        self._cleanup.close()


class Agent:
    """With tools alone, the scripted model makes the calls that a backend makes by itself."""

    def __init__(self, cell: Cell, driver: Driver) -> None:
        self.cell, self.driver = cell, driver
        self.style = "arun"
        self.reply = ""

    def send(self, turn: Turn, *replies: Reply) -> list[ModelRequest]:
        """Runs one turn, and returns the requests that the model got."""
        model = self.cell.model
        before = len(model.requests)
        model.script(*replies)
        result = getattr(self.driver, self.style)(turn)
        self.reply = result if self.style == "run" else self.cell.wait(result)
        assert model.requests[before:], "the model was never called"
        return model.requests[before:]

    def tell(self, text: str, user: str | None = ALICE, **turn: Any) -> list[ModelRequest]:
        return self.send(Turn([text], user, **turn), *self.remembering(text))

    def ask(self, question: str, user: str | None = ALICE, **turn: Any) -> str:
        """All that the model has been shown by the time it answers."""
        return self.send(Turn([question], user, **turn), *self.recalling(question))[-1].text

    def call(self, tool: str, user: str | None = ALICE, /, **arguments: Any) -> str:
        """Has the model call a tool, and returns the result that it's given."""
        results = self.send(Turn(["Please go ahead."], user), ToolCall(tool, arguments))[-1].texts("tool")
        assert results, f"the model got no result from {tool}"
        return self.driver.unwrap(results[-1])

    def remembering(self, text: str) -> list[Reply]:
        return [ToolCall("remember", {"text": text})] if self.cell.as_tools else []

    def recalling(self, query: str) -> list[Reply]:
        return [ToolCall("recall", {"query": query})] if self.cell.as_tools else []


def _is_ours(record: logging.LogRecord) -> bool:
    return record.name.startswith("troth") and record.levelno >= logging.ERROR


def _caused_by(error: BaseException | None, kind: type[TrothError]) -> bool:
    """Frameworks wrap what a hook or a tool raises."""
    if error is None or isinstance(error, kind):
        return error is not None
    inner = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    return any(_caused_by(each, kind) for each in (error.__cause__ or error.__context__, *inner))
