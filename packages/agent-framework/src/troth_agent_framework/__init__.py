"""Troth as Microsoft Agent Framework's memory."""

from troth.kit import requires

with requires("agent-framework"):
    from troth_agent_framework._memory import TrothProvider
    from troth_agent_framework._model import model_from
    from troth_agent_framework._tools import guard, tools

__all__ = ["TrothProvider", "guard", "model_from", "tools"]
