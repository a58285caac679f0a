"""Troth as CrewAI's memory."""

from troth.kit import requires

with requires("crewai"):
    from troth_crewai._memory import TrothMemory
    from troth_crewai._model import model_from
    from troth_crewai._run import Run
    from troth_crewai._tools import guard, tools

__all__ = ["Run", "TrothMemory", "guard", "model_from", "tools"]
