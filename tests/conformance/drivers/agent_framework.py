from collections import defaultdict
from functools import cache

from agent_framework import Agent, Message
from agent_framework.openai import OpenAIChatCompletionClient
from openai import AsyncOpenAI

import troth
from troth.testing import Driver, ToolCall
from troth_agent_framework import TrothProvider, guard, model_from, tools


@cache
def llm(url):
    client = AsyncOpenAI(base_url=url, api_key="unused", max_retries=0)
    return OpenAIChatCompletionClient(model="scripted", async_client=client)


class AgentFrameworkDriver(Driver):
    title = "Microsoft Agent Framework"
    module = "troth_agent_framework"
    framework_modules = ("agent_framework",)
    install = "troth[agent-framework]"

    def __init__(self, setup):
        super().__init__(setup)
        memory, who = setup.memory, setup.who
        toolbox = tools(memory, who=who, origin=setup.origin) if setup.tools else []
        if setup.action:
            toolbox.append(guard(memory, setup.action, setup.needs, who=who) if setup.needs else setup.action)
        providers = [TrothProvider(memory, who=who, read_later=setup.read_later)] if setup.backend else []
        self.agent = Agent(
            llm(setup.model_url), setup.prompt, name="helper", tools=toolbox, context_providers=providers
        )
        self.sessions = defaultdict(self.agent.create_session)

    async def arun(self, turn):
        with troth.context(user_id=turn.user):
            return (await self.agent.run(messages(turn), session=self.sessions[turn.conversation])).text

    async def astream(self, turn):
        with troth.context(user_id=turn.user):
            stream = self.agent.run(messages(turn), session=self.sessions[turn.conversation], stream=True)
            return "".join([update.text async for update in stream])

    async def delegate(self, turn, model):
        model.script(ToolCall("helper", {"task": turn.text}))
        with troth.context(user_id=turn.user):
            await Agent(llm(self.setup.model_url), tools=[self.agent.as_tool()]).run("Ask your colleague.")

    async def saved(self, turn):
        return str(self.sessions[turn.conversation].to_dict())

    @staticmethod
    def reader(model_url):
        return model_from(llm(model_url))


def messages(turn):
    return [*(Message(role, [text]) for role, text in turn.history), Message("user", turn.parts)]
