"""An AutoGen agent that is told of a move, is restarted, and is shown only the new city.

pip install ".[autogen]" "autogen-ext[openai]"
"""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from _model import ExampleModel
from autogen_agentchat.agents import AssistantAgent
from autogen_core.models import ModelInfo
from autogen_ext.models.openai import OpenAIChatCompletionClient

from troth import AsyncMemory
from troth_autogen import TrothMemory


async def main(model: ExampleModel, path: Path) -> None:
    info = ModelInfo(
        vision=False, function_calling=True, json_output=False, structured_output=False, family="unknown"
    )
    llm = OpenAIChatCompletionClient(model=model.name, base_url=model.url, api_key="unused", model_info=info)

    for text in ["I live in Berlin.", "I moved to Lisbon.", "Where do I live?"]:
        # A new memory and a new agent each time, as after a restart.
        async with AsyncMemory(path, user_id="alice") as memory:
            agent = AssistantAgent("helper", llm, memory=[TrothMemory(memory)])
            result = await agent.run(task=text)
            print(f"> {text}\n{result.messages[-1].to_text()}")


with ExampleModel() as model, TemporaryDirectory() as folder:
    asyncio.run(main(model, Path(folder) / "memory.db"))
    model.print_last_request()
