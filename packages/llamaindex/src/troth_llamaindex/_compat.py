"""The private names of LlamaIndex that the adapter uses, checked at import."""

from typing import Any

from llama_index.core.agent.workflow import FunctionAgent

from troth.kit import private_name

# Troth hears of a tool call or a model call only if it opens a span.
for _method in ("tools:FunctionTool.acall", "tools:FunctionTool.call", "llms:CustomLLM.achat"):
    private_name("llama-index-core", f"llama_index.core.{_method}.__dispatcher_span_decorated__")

SCRATCHPAD: str = FunctionAgent.model_fields["scratchpad_key"].default
"""Where in its context an agent keeps the steps of a turn, until that ends."""


def forget_chain(llm: Any) -> None:
    """`OpenAIResponses` is in a package of its own, so the name is checked on use."""
    private_name("llama-index-llms-openai", "llama_index.llms.openai:OpenAIResponses._previous_response_id")
    llm._previous_response_id = None
