"""Troth as Google ADK's memory."""

from troth.kit import requires

with requires("adk"):
    from troth_adk._memory import TrothPlugin
    from troth_adk._model import model_from
    from troth_adk._service import TrothMemoryService
    from troth_adk._tools import guard, tools

__all__ = ["TrothMemoryService", "TrothPlugin", "guard", "model_from", "tools"]
