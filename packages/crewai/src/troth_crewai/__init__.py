"""Troth as CrewAI's memory."""

from troth.kit import requires

with requires("crewai"):
    from troth_crewai._memory import TrothMemory
    from troth_crewai._model import model_from
    from troth_crewai._tools import guard, tools
    from troth_crewai._turn import Run

__all__ = ["Run", "TrothMemory", "guard", "model_from", "tools"]
