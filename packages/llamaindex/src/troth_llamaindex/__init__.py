"""Troth as LlamaIndex's memory."""

from troth.kit import requires

with requires("llamaindex"):
    from troth_llamaindex._memory import TrothMemory, TrothMemoryBlock
    from troth_llamaindex._model import model_from
    from troth_llamaindex._tools import guard, tools

__all__ = ["TrothMemory", "TrothMemoryBlock", "guard", "model_from", "tools"]
