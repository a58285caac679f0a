"""A Microsoft Agent Framework agent that is told of a move, is restarted, and is shown only the new city.

pip install ".[agent-framework]" agent-framework-openai
"""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from _model import ExampleModel
from agent_framework import Agent
from agent_framework.openai import OpenAIChatCompletionClient

from troth import AsyncMemory
from troth_agent_framework import TrothProvider


async def chat(model: ExampleModel, database: Path) -> None:
    client = OpenAIChatCompletionClient(model=model.name, base_url=model.url, api_key="unused")

    for text in ["I live in Berlin.", "I moved to Lisbon.", "Where do I live?"]:
        # A new memory and a new agent each time, as after a restart.
        async with AsyncMemory(database, user_id="alice") as memory:
            agent = Agent(client, context_providers=[TrothProvider(memory)])
            print(f"> {text}\n{(await agent.run(text)).text}")


with ExampleModel() as model, TemporaryDirectory() as folder:
    asyncio.run(chat(model, Path(folder) / "memory.db"))
    model.print_last_request()
