"""One message to a LangGraph agent, in a process of its own: MODEL_URL TEXT."""

import sys

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from troth import Memory
from troth_langgraph import TrothMiddleware

url, text = sys.argv[1:]
model = ChatOpenAI(model="scripted", base_url=url, api_key="unused")
agent = create_agent(model, middleware=[TrothMiddleware(Memory(user_id="alice"))])
agent.invoke({"messages": [("user", text)]})
