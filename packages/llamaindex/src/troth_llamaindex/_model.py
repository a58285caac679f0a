"""A LlamaIndex LLM as Troth's reader."""

from llama_index.core.llms import LLM, ChatMessage

from troth import Model


def model_from(llm: LLM) -> Model:
    """Makes the `model` argument of a `Memory` from the LLM that the agent already has."""

    def model(messages: list[dict[str, str]]) -> str:
        chat = [ChatMessage(role=each["role"], content=each["content"]) for each in messages]
        return llm.chat(chat).message.content or ""

    return model
