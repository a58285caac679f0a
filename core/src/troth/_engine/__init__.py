"""Runs operations: checks access, catches up with the log, decides, commits, and builds the result."""

from troth._engine.access import Grant
from troth._engine.engine import Engine

__all__ = ["Engine", "Grant"]
