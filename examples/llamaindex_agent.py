"""A LlamaIndex agent that is told of a move, is restarted, and is shown only the new city.

pip install ".[llamaindex]" llama-index-llms-openai-like
"""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from _model import ExampleModel
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai_like import OpenAILike

from troth import AsyncMemory
from troth_llamaindex import TrothMemory


async def main(model: ExampleModel, path: Path) -> None:
    llm = OpenAILike(
        model=model.name,
        api_base=model.url,
        api_key="unused",
        is_chat_model=True,
        is_function_calling_model=True,
    )

    for text in ["I live in Berlin.", "I moved to Lisbon.", "Where do I live?"]:
        # A new memory and a new agent each time, as after a restart.
        async with AsyncMemory(path, user_id="alice") as memory:
            reply = await FunctionAgent(llm=llm).run(text, memory=TrothMemory(memory))
            print(f"> {text}\n{reply}")


with ExampleModel() as model, TemporaryDirectory() as folder:
    asyncio.run(main(model, Path(folder) / "memory.db"))
    model.print_last_request()
