"""An Agno model as Troth's reader."""

from agno.models.base import Model as AgnoModel
from agno.models.message import Message
from agno.models.utils import get_model

from troth import InvalidInput, Model


def model_from(llm: AgnoModel | str) -> Model:
    """Makes the `model` argument of a `Memory` from the model, or model name, that the agent already has."""
    client = get_model(llm)
    if client is None:
        raise InvalidInput('llm: must be an Agno model, or a name such as "provider:model"')
    return lambda messages: client.response([Message.model_validate(each) for each in messages]).content or ""
