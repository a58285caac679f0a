"""A LangGraph agent that is told of a move, is restarted, and is shown only the new city.

pip install ".[langgraph]" langchain-openai
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from _model import ExampleModel
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from troth import Memory
from troth_langgraph import TrothMiddleware

with ExampleModel() as model, TemporaryDirectory() as folder:
    llm = ChatOpenAI(model=model.name, base_url=model.url, api_key="unused")

    for text in ["I live in Berlin.", "I moved to Lisbon.", "Where do I live?"]:
        # A new memory and a new agent each time, as after a restart.
        with Memory(Path(folder) / "memory.db", user_id="alice") as memory:
            agent = create_agent(llm, middleware=[TrothMiddleware(memory)])
            reply = agent.invoke({"messages": [("user", text)]})["messages"][-1]
            print(f"> {text}\n{reply.text}")

    model.print_last_request()
