"""Troth as LangGraph's memory."""

from troth.kit import requires

with requires("langgraph"):
    from troth_langgraph._memory import TrothMiddleware, TrothNode
    from troth_langgraph._model import model_from
    from troth_langgraph._store import TrothStore
    from troth_langgraph._tools import guard, tools

__all__ = ["TrothMiddleware", "TrothNode", "TrothStore", "guard", "model_from", "tools"]
