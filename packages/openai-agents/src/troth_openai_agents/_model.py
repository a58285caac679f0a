"""An Agents SDK model as Troth's reader."""

from typing import Any

import agents

from troth import Model
from troth.kit import blocking_model


def model_from(llm: agents.Model | str) -> Model:
    """Makes the `model` argument of a `Memory` from the model, or its name, that the agent already has."""
    reader = agents.Agent("Troth reader", model=llm)
    # A trace would send the user's facts to OpenAI, wherever the model runs.
    untraced = agents.RunConfig(tracing_disabled=True)

    async def complete(messages: list[Any]) -> str:
        return str((await agents.Runner.run(reader, messages, run_config=untraced)).final_output)

    return blocking_model(complete)
