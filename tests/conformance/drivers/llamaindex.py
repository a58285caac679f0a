from functools import cache
from types import MappingProxyType

from llama_index.core.agent.workflow import AgentStream, AgentWorkflow, FunctionAgent
from llama_index.core.llms import ChatMessage, TextBlock
from llama_index.core.memory import Memory as StockMemory
from llama_index.llms.openai_like import OpenAILike

import troth
from tests.conformance.clients.llamaindex import client
from troth.testing import Driver, ToolCall
from troth_llamaindex import TrothMemory, guard, model_from, tools


@cache
def llm(url):
    return OpenAILike(
        model="scripted",
        api_base=url,
        api_key="unused",
        max_retries=0,
        is_chat_model=True,
        is_function_calling_model=True,
    )


class LlamaIndexDriver(Driver):
    title = "LlamaIndex"
    module = "troth_llamaindex"
    framework_modules = ("llama_index", "workflows")
    install = "troth[llamaindex]"
    opts_into = ("conversations", "placement", "delegation")
    providers = ("anthropic", "responses", "responses-chained")
    broken_clients = MappingProxyType(
        {
            "anthropic": "It calls `MessageParam`, which the `anthropic` 2 SDK has made a union.",
        }
    )

    def __init__(self, setup):
        super().__init__(setup)
        memory, who = setup.memory, setup.who
        toolbox = tools(memory, who=who, origin=setup.origin, shared=setup.shared) if setup.tools else []
        if setup.action:
            toolbox.append(guard(memory, setup.action, setup.needs, who=who) if setup.needs else setup.action)
        self.agent = FunctionAgent(
            name="helper",
            description="Helps.",
            llm=client(setup) or llm(setup.model_url),
            tools=toolbox,
            system_prompt=setup.prompt,
        )
        self.chats = {}

    def native_memory(self):
        setup = self.setup
        options = {"read_later": setup.read_later, "capture": setup.capture, "shared": setup.shared}
        return TrothMemory(setup.memory, who=setup.who, **options)

    def chat(self, turn):
        if turn.conversation not in self.chats:
            chat = self.native_memory() if self.setup.backend else StockMemory.from_defaults()
            self.chats[turn.conversation] = chat
        return self.chats[turn.conversation]

    def start(self, turn):
        message = ChatMessage(role="user", blocks=[TextBlock(text=part) for part in turn.parts])
        history = [ChatMessage(role=role, content=text) for role, text in turn.history]
        with troth.context(turn.user):
            return self.agent.run(message, chat_history=history, memory=self.chat(turn))

    async def arun(self, turn):
        return str(await self.start(turn))

    async def astream(self, turn):
        run = self.start(turn)
        deltas = [event.delta async for event in run.stream_events() if isinstance(event, AgentStream)]
        await run
        return "".join(deltas)

    async def delegate(self, turn, model):
        model.script(ToolCall("handoff", {"to_agent": "helper", "reason": turn.text}))
        lead = FunctionAgent(name="lead", description="Leads.", llm=llm(self.setup.model_url))
        team = AgentWorkflow([lead, self.agent], root_agent="lead")
        with troth.context(turn.user):
            await team.run("Ask your colleague.", memory=self.chat(turn))

    async def run_with_tool(self, turn, tool):
        with troth.context(turn.user):
            await FunctionAgent(llm=llm(self.setup.model_url), tools=[tool]).run(turn.text)

    async def thread(self, turn):
        return self.chat(turn).session_id

    async def saved(self, turn):
        return str(await self.chat(turn).aget_all())

    @staticmethod
    def reader(model_url):
        return model_from(llm(model_url))
