"""Troth as Pydantic AI's memory."""

from troth.kit import requires

with requires("pydantic-ai"):
    from troth_pydantic_ai._memory import TrothMemory
    from troth_pydantic_ai._model import model_from
    from troth_pydantic_ai._tools import guard, tools

__all__ = ["TrothMemory", "guard", "model_from", "tools"]
