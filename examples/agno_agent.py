"""An Agno agent that is told of a move, is restarted, and is shown only the new city.

pip install ".[agno]" openai
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from _model import ExampleModel
from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.learn import LearningMachine
from agno.models.openai import OpenAIChat

from troth import Memory
from troth_agno import TrothLearningStore

with ExampleModel() as model, TemporaryDirectory() as folder:
    llm = OpenAIChat(id=model.name, base_url=model.url, api_key="unused")

    for text in ["I live in Berlin.", "I moved to Lisbon.", "Where do I live?"]:
        # A new memory and a new agent each time, as after a restart.
        with Memory(Path(folder) / "memory.db") as memory:
            learning = LearningMachine(custom_stores={"troth": TrothLearningStore(memory)})
            agent = Agent(model=llm, db=InMemoryDb(), learning=learning)  # Agno learns only with a db
            print(f"> {text}\n{agent.run(text, user_id='alice').content}")

    model.print_last_request()
