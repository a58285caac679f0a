"""An OpenAI Agents SDK agent that is told of a move, is restarted, and is shown only the new city.

pip install ".[openai-agents]"
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from _model import ExampleModel
from agents import Agent, OpenAIChatCompletionsModel, Runner
from openai import AsyncOpenAI

from troth import Memory
from troth_openai_agents import TrothSession, run_config

with ExampleModel() as model, TemporaryDirectory() as folder:
    llm = OpenAIChatCompletionsModel(model.name, AsyncOpenAI(base_url=model.url, api_key="unused"))

    for text in ["I live in Berlin.", "I moved to Lisbon.", "Where do I live?"]:
        # A new memory and a new agent each time, as after a restart.
        with Memory(Path(folder) / "memory.db", user_id="alice") as memory:
            agent = Agent("helper", model=llm)
            result = Runner.run_sync(agent, text, session=TrothSession(memory), run_config=run_config(memory))
            print(f"> {text}\n{result.final_output}")

    model.print_last_request()
