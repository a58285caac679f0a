"""A Pydantic AI agent that is told of a move, is restarted, and is shown only the new city.

pip install ".[pydantic-ai]" "pydantic-ai-slim[openai]"
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from _model import ExampleModel
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from troth import Memory
from troth_pydantic_ai import TrothMemory

with ExampleModel() as model, TemporaryDirectory() as folder:
    llm = OpenAIChatModel(model.name, provider=OpenAIProvider(base_url=model.url, api_key="unused"))

    for text in ["I live in Berlin.", "I moved to Lisbon.", "Where do I live?"]:
        # A new memory and a new agent each time, as after a restart.
        with Memory(Path(folder) / "memory.db") as memory:
            agent = Agent(llm, capabilities=[TrothMemory(memory)])
            print(f"> {text}\n{agent.run_sync(text, user_id='alice').output}")

    model.print_last_request()
