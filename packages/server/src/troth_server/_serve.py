"""Runs the application as a process: opens the store, listens, and shuts down gracefully."""

import gc
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from troth import InvalidInput, Memory, Model, Policy, Reader
from troth._service import Embedder, SlotSource, is_url
from troth._service.engine import Engine
from troth_server._app import create_app
from troth_server._limits import Limits
from troth_server._logs import log_as_json, logger
from troth_server._supervisor import STOP_SIGNALS, Worker, supervise

DEFAULT_PORT = 8765

_GRACE_SECONDS = 25
_KEEP_ALIVE_SECONDS = 75  # longer than a client's or a load balancer's, so that they close first
_SWITCH_SECONDS = 0.0002


def serve(
    db: str | os.PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = DEFAULT_PORT,
    tenant: str | None = None,
    slots: SlotSource | None = None,
    policy: Policy | str | os.PathLike[str] | None = None,
    model: str | Model | None = None,
    reader: Reader | None = None,
    checker: str | Model | None = None,
    embedder: str | Embedder | None = None,
    limits: Limits | None = None,
    cache_mb: int | None = None,
    workers: int = 1,
) -> None:
    """Serves a store until SIGINT or SIGTERM, then finishes the requests in progress and returns.

    Args:
        db: A file path, or "postgresql://…".
        host: The address to listen on.
        port: 0 picks a free one. The first line of the log gives the URL.
        tenant: The tenant that `slots` and `policy` apply to. Every tenant is served.
        slots: Declared at the start, where they are missing.
        policy: Replaces the tenant's policy at the start.
        model: Reads messages and answers `ask`, for clients with no model of their own.
        reader: Reads messages in the model's place, such as a `ModelReader` with your own instructions.
        checker: A second model, which may approve a change that gate "unclear" held.
        embedder: Ranks recall by meaning.
        limits: On the size and the rate of requests.
        cache_mb: How much RAM the users' open memories may take together. By default 512.
        workers: How many processes share the port. Each has its own cache, and its own count of requests.
    """
    target = os.fspath(db)
    if target in ("", ":memory:") or is_url(target):
        raise InvalidInput(f"db: a server needs a file or a postgresql:// URL, not {target!r}")
    if type(workers) is not int or workers < 1:
        raise InvalidInput(f"workers: must be a whole number above 0, not {workers!r}")
    if workers > 1 and not hasattr(os, "fork"):
        raise InvalidInput("workers: this system can't fork; run several servers, each on a port of its own")

    def run(worker: Worker | None, on_ready: Callable[[], None]) -> None:
        with closing(
            Engine.open(
                target, model=model, reader=reader, checker=checker, embedder=embedder, cache_mb=cache_mb
            )
        ) as engine:
            mounts = {"/mcp": mcp(engine)} if mcp else {}
            log_as_json()
            server = web_server(create_app(engine, limits=limits, mounts=mounts, worker=worker))
            with _on_stop_signals(server.handle_exit), _short_gil_pauses():
                on_ready()
                server.run([listener])

    def announce() -> None:
        logger.info("listening", extra={"details": {"url": url_of(listener), "mcp": bool(mcp)}})

    with listen(host, port) as listener:
        mcp = _mcp_app_factory()
        if slots is not None or policy is not None:
            with Memory(target, tenant=tenant, slots=slots) as memory:
                if policy is not None:
                    memory.set_policy(policy)
        if workers == 1:
            run(None, announce)
        else:
            Engine.open(target).close()  # so that the workers don't race to create the store
            log_as_json()
            signals: list[int] = []
            with _on_stop_signals(lambda number, frame: signals.append(number)):
                supervise(run, workers, lambda: bool(signals), announce, _GRACE_SECONDS + 5)
    logger.info("stopped")


def _mcp_app_factory() -> Callable[[Engine], ASGIApp] | None:
    """MCP is served if its extra is installed."""
    try:
        from troth_mcp._http import http_app
    except ImportError:
        return None
    return http_app


def web_server(app: ASGIApp) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
    )


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InvalidInput(f"port: {port} is not between 0 and 65535")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InvalidInput(f"can't listen on {host} port {port}: {error.strerror}") from error
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def _short_gil_pauses() -> Iterator[None]:
    """Tunes the interpreter so that a busy thread delays other requests less."""
    before = sys.getswitchinterval()
    # A request releases the GIL dozens of times, and by default a busy thread then keeps it for 5 ms.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # A full garbage collection stops every thread. This spares it the objects of the imported modules.
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(before)


@contextmanager
def _on_stop_signals(handle: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    """uvicorn re-raises the signal after it stops. Unhandled, that would exit with the store still open."""
    signals = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, handle) for number in signals}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
