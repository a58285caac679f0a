"""A CrewAI model as Troth's reader."""

from typing import Any

from crewai import LLM, BaseLLM
from crewai.llms.base_llm import call_stream_override

from troth import Model


def model_from(llm: BaseLLM | str) -> Model:
    """Makes the `model` argument of a `Memory` from the model, or model name, that the agent already has."""
    client = LLM(model=llm) if isinstance(llm, str) else llm

    def complete(messages: list[Any]) -> str:
        with call_stream_override(client, False):  # or a streaming crew would send the JSON to the user
            return str(client.call(messages))

    return complete
