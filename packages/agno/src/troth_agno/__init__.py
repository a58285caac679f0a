"""Troth as Agno's memory."""

from troth.kit import requires

with requires("agno"):
    from troth_agno._memory import TrothLearningStore
    from troth_agno._model import model_from
    from troth_agno._patches import patch_framework
    from troth_agno._tools import guard, tools

patch_framework()

__all__ = ["TrothLearningStore", "guard", "model_from", "tools"]
