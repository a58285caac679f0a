"""An ADK model as Troth's reader."""

from google.adk.models import BaseLlm, LLMRegistry
from google.adk.models.llm_request import LlmRequest
from google.genai.types import Content, Part

from troth import Model, ReaderError
from troth.kit import blocking_model
from troth_adk._turn import text_of


def model_from(llm: BaseLlm | str) -> Model:
    """Makes the `model` argument of a `Memory` from the model, or model name, that the agent already has."""
    client = LLMRegistry.new_llm(llm) if isinstance(llm, str) else llm

    async def complete(messages: list[dict[str, str]]) -> str:
        request = LlmRequest(model=client.model)
        for message in messages:
            if message["role"] == "system":
                request.append_instructions([message["content"]])
            else:
                role = "model" if message["role"] == "assistant" else "user"
                request.contents.append(Content(role=role, parts=[Part(text=message["content"])]))
        *_, reply = [each async for each in client.generate_content_async(request)]
        if reply.error_code:
            raise ReaderError(
                f"{client.model} gave no whole reply: {reply.error_message or reply.error_code}"
            )
        return text_of(reply.content)

    return blocking_model(complete)
