"""Runs an operation: who may, catch up, decide, commit, answer."""

from troth._engine.access import Grant
from troth._engine.engine import Engine

__all__ = ["Engine", "Grant"]
