"""A LangChain chat model as Troth's reader."""

from langchain_core.language_models import BaseChatModel
from langgraph.constants import TAG_NOSTREAM

from troth import Model


def model_from(llm: BaseChatModel) -> Model:
    """Makes the `model` argument of a `Memory` from the model that the agent already has."""
    # Without the tag, a streaming run would send the reader's JSON to the user.
    return lambda messages: str(llm.invoke(messages, {"tags": [TAG_NOSTREAM]}).text)
