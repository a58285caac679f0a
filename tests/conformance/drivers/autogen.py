from functools import cache
from types import MappingProxyType

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.messages import MultiModalMessage, TextMessage
from autogen_agentchat.tools import AgentTool
from autogen_ext.models.openai import OpenAIChatCompletionClient

import troth
from tests.conformance.clients.autogen import MODEL_INFO, client
from troth.testing import Driver, ToolCall
from troth_autogen import TrothMemory, guard, model_from, tools


@cache
def llm(url):
    return OpenAIChatCompletionClient(
        model="scripted", base_url=url, api_key="unused", max_retries=0, model_info=MODEL_INFO
    )


class AutoGenDriver(Driver):
    title = "AutoGen"
    module = "troth_autogen"
    framework_modules = ("autogen_agentchat", "autogen_core")
    install = "troth[autogen]"
    opts_into = ("conversations", "placement", "delegation")
    providers = ("anthropic",)
    broken_clients = MappingProxyType(
        {
            "anthropic": "It always passes `temperature`, which the `anthropic` 2 SDK doesn't take.",
        }
    )

    def __init__(self, setup):
        super().__init__(setup)
        memory, who = setup.memory, setup.who
        self.toolbox = tools(memory, who=who, origin=setup.origin, shared=setup.shared) if setup.tools else []
        if action := setup.action:
            self.toolbox.append(guard(memory, action, setup.needs, who=who) if setup.needs else action)
        self.agents = {}

    def memory(self, turn):
        setup = self.setup
        options = {"read_later": setup.read_later, "capture": setup.capture, "shared": setup.shared}
        return TrothMemory(setup.memory, who=setup.who, thread=turn.conversation, **options)

    def agent(self, turn, stream=False):
        """An AutoGen agent is one conversation. They all share the tools."""
        if turn.conversation not in self.agents:
            self.agents[turn.conversation] = AssistantAgent(
                "helper",
                client(self.setup) or llm(self.setup.model_url),
                tools=self.toolbox,
                memory=[self.memory(turn)] if self.setup.backend else None,
                system_message=self.setup.prompt,
                model_client_stream=stream,
                max_tool_iterations=10,
            )
        return self.agents[turn.conversation]

    async def arun(self, turn):
        with troth.context(turn.user):
            return (await self.agent(turn).run(task=task(turn))).messages[-1].content

    async def astream(self, turn):
        with troth.context(turn.user):
            events = [event async for event in self.agent(turn, stream=True).run_stream(task=task(turn))]
        return events[-1].messages[-1].content

    async def delegate(self, turn, model):
        model.script(ToolCall("helper", {"task": turn.text}))
        lead = AssistantAgent("lead", llm(self.setup.model_url), tools=[AgentTool(self.agent(turn))])
        with troth.context(turn.user):
            await lead.run(task="Ask your colleague.")

    async def run_with_tool(self, turn, tool):
        with troth.context(turn.user):
            await AssistantAgent("lead", llm(self.setup.model_url), tools=[tool]).run(task=task(turn))

    async def saved(self, turn):
        return str(await self.agent(turn).save_state())

    @staticmethod
    def reader(model_url):
        return model_from(llm(model_url))


def task(turn):
    history = [TextMessage(source=role, content=text) for role, text in turn.history]
    if len(turn.parts) == 1:
        return [*history, TextMessage(source="user", content=turn.text)]
    return [*history, MultiModalMessage(source="user", content=list(turn.parts))]
