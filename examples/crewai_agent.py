"""A CrewAI crew that is told of a move, is restarted, and is shown only the new city.

pip install ".[crewai]"
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from _model import ExampleModel
from crewai import LLM, Agent, Crew, Task

from troth import Memory
from troth_crewai import TrothMemory

with ExampleModel() as model, TemporaryDirectory() as folder:
    llm = LLM(model=f"openai/{model.name}", base_url=model.url, api_key="unused", context_window_size=128_000)

    for text in ["I live in Berlin.", "I moved to Lisbon.", "Where do I live?"]:
        # A new memory and a new crew each time, as after a restart.
        with Memory(Path(folder) / "memory.db", user_id="alice") as memory:
            agent = Agent(role="Assistant", goal="Help the user.", backstory="You are brief.", llm=llm)
            task = Task(description=text, expected_output="A reply.", agent=agent)
            crew = Crew(agents=[agent], tasks=[task], memory=TrothMemory(memory))
            print(f"> {text}\n{crew.kickoff().raw}")

    model.print_last_request()
