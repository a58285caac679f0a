"""A Google ADK agent that is told of a move, is restarted, and is shown only the new city.

pip install ".[adk]" openai
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from _model import ExampleModel
from google.adk.agents import Agent
from google.adk.apps import App
from google.adk.integrations.openai import OpenAILlm
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.genai.types import UserContent

from troth import Memory
from troth_adk import TrothPlugin

with ExampleModel() as model, TemporaryDirectory() as folder:
    agent = Agent(name="helper", model=OpenAILlm(model=model.name, base_url=model.url, api_key="unused"))

    for text in ["I live in Berlin.", "I moved to Lisbon.", "Where do I live?"]:
        # A new memory and a new runner each time, as after a restart.
        with Memory(Path(folder) / "memory.db") as memory:
            app = App(name="travel", root_agent=agent, plugins=[TrothPlugin(memory)])
            runner = Runner(app=app, session_service=InMemorySessionService(), auto_create_session=True)
            *_, reply = runner.run(user_id="alice", session_id="chat", new_message=UserContent(text))
            print(f"> {text}\n{reply.content.parts[-1].text}")

    model.print_last_request()
