"""Troth as Agno's memory."""

from troth.kit import requires

with requires("agno"):
    from troth_agno._memory import TrothLearningStore
    from troth_agno._model import model_from
    from troth_agno._tools import guard, tools

__all__ = ["TrothLearningStore", "guard", "model_from", "tools"]
