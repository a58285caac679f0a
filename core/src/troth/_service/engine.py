"""The engine, for a process that serves a store."""

from troth._client.local import LocalTransport
from troth._engine import Engine, Grant

__all__ = ["Engine", "Grant", "LocalTransport"]
