"""A Pydantic AI model as Troth's reader."""

from pydantic_ai import models
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    UserPromptPart,
)

from troth import Model
from troth.kit import blocking_model


def model_from(llm: models.Model | str) -> Model:
    """Makes the `model` argument of a `Memory` from the model, or its name, that the agent already has."""
    model = models.infer_model(llm)

    async def complete(messages: list[dict[str, str]]) -> str:
        reply = await model_request(model, [_message(each["role"], each["content"]) for each in messages])
        return reply.text or ""

    return blocking_model(complete)


def _message(role: str, text: str) -> ModelMessage:
    if role == "assistant":
        return ModelResponse([TextPart(text)])
    return ModelRequest([SystemPromptPart(text) if role == "system" else UserPromptPart(text)])
