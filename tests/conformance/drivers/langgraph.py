from functools import cache

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

from tests.conformance.clients.langgraph import client
from troth.testing import Driver, ToolCall
from troth_langgraph import TrothMiddleware, guard, model_from, tools


@cache
def llm(url):
    return ChatOpenAI(model="scripted", base_url=url, api_key="unused", max_retries=0)


class LangGraphDriver(Driver):
    title = "LangGraph"
    module = "troth_langgraph"
    framework_modules = ("langchain", "langchain_core", "langgraph")
    install = "troth[langgraph]"
    opts_into = ("conversations", "placement", "delegation")
    providers = ("anthropic", "gemini", "responses", "responses-chained")

    def __init__(self, setup):
        super().__init__(setup)
        memory, who = setup.memory, setup.who
        toolbox = tools(memory, who=who, origin=setup.origin, shared=setup.shared) if setup.tools else []
        if setup.action:
            toolbox.append(guard(memory, setup.action, setup.needs, who=who) if setup.needs else setup.action)
        self.agent = create_agent(
            client(setup) or llm(setup.model_url),
            toolbox,
            system_prompt=setup.prompt,
            middleware=[self.middleware()] if setup.backend else [],
            checkpointer=InMemorySaver(),
        )

    def middleware(self):
        setup = self.setup
        return TrothMiddleware(
            setup.memory,
            who=setup.who,
            read_later=setup.read_later,
            capture=setup.capture,
            shared=setup.shared,
        )

    def run(self, turn):
        return self.agent.invoke(state(turn), config(turn))["messages"][-1].text

    async def arun(self, turn):
        return (await self.agent.ainvoke(state(turn), config(turn)))["messages"][-1].text

    async def astream(self, turn):
        stream = self.agent.astream(state(turn), config(turn), stream_mode="messages")
        return "".join([chunk.text async for chunk, step in stream if step["langgraph_node"] == "model"])

    async def delegate(self, turn, model):
        async def colleague(request: str) -> str:
            """Asks a colleague."""
            return (await self.agent.ainvoke({"messages": [("user", request)]}))["messages"][-1].text

        model.script(ToolCall("colleague", {"request": turn.text}))
        lead = create_agent(llm(self.setup.model_url), [colleague])
        await lead.ainvoke({"messages": [("user", "Ask your colleague.")]}, config(turn))

    async def run_with_tool(self, turn, tool):
        await create_agent(llm(self.setup.model_url), [tool]).ainvoke(state(turn), config(turn))

    async def saved(self, turn):
        return str((await self.agent.aget_state(config(turn))).values)

    @staticmethod
    def reader(model_url):
        return model_from(llm(model_url))


def state(turn):
    content = turn.text if len(turn.parts) == 1 else [{"type": "text", "text": part} for part in turn.parts]
    return {"messages": [*turn.history, {"role": "user", "content": content}]}


def config(turn):
    return {"configurable": {"thread_id": turn.conversation, "user_id": turn.user}}
