"""Troth as AutoGen's memory."""

from troth.kit import requires

with requires("autogen"):
    from troth_autogen._memory import TrothMemory
    from troth_autogen._model import model_from
    from troth_autogen._tools import GuardedTool, TrothTool, guard, tools

__all__ = ["GuardedTool", "TrothMemory", "TrothTool", "guard", "model_from", "tools"]
