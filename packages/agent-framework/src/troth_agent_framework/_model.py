"""An Agent Framework chat client as Troth's reader."""

from typing import Any

from agent_framework import Message, SupportsChatGetResponse

from troth import Model
from troth.kit import blocking_model


def model_from(llm: SupportsChatGetResponse[Any]) -> Model:
    """Makes the `model` argument of a `Memory` from the chat client that the agent already has."""

    async def complete(messages: list[dict[str, str]]) -> str:
        reply = await llm.get_response([Message(each["role"], [each["content"]]) for each in messages])
        return reply.text

    return blocking_model(complete)
