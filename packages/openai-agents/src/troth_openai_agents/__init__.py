"""Troth as the OpenAI Agents SDK's memory."""

from troth.kit import requires

with requires("openai-agents"):
    from troth_openai_agents._approval import question_of
    from troth_openai_agents._memory import TrothSession, run_config
    from troth_openai_agents._model import model_from
    from troth_openai_agents._tools import guard, tools

__all__ = ["TrothSession", "guard", "model_from", "question_of", "run_config", "tools"]
