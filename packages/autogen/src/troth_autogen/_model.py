"""An AutoGen model client as Troth's reader."""

from autogen_core.models import AssistantMessage, ChatCompletionClient, LLMMessage, SystemMessage, UserMessage

from troth import Model
from troth.kit import blocking_model


def model_from(llm: ChatCompletionClient) -> Model:
    """Makes the `model` argument of a `Memory` from the model client that the agent already has."""

    async def complete(messages: list[dict[str, str]]) -> str:
        return str((await llm.create([_message(each["role"], each["content"]) for each in messages])).content)

    return blocking_model(complete)


def _message(role: str, text: str) -> LLMMessage:
    if role == "system":
        return SystemMessage(content=text)
    return (AssistantMessage if role == "assistant" else UserMessage)(content=text, source=role)
