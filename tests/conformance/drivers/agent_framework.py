from collections import defaultdict
from functools import cache

from agent_framework import Agent, Message
from agent_framework.openai import OpenAIChatCompletionClient
from openai import AsyncOpenAI

import troth
from tests.conformance.clients.agent_framework import OPTIONS, client
from troth.testing import Driver, ToolCall
from troth_agent_framework import TrothProvider, guard, model_from, tools


@cache
def llm(url):
    sdk = AsyncOpenAI(base_url=url, api_key="unused", max_retries=0)
    return OpenAIChatCompletionClient(model="scripted", async_client=sdk)


class AgentFrameworkDriver(Driver):
    title = "Microsoft Agent Framework"
    module = "troth_agent_framework"
    framework_modules = ("agent_framework",)
    install = "troth[agent-framework]"
    providers = ("anthropic", "gemini", "responses", "responses-chained")
    opts_into = ("conversations", "placement", "delegation")

    def __init__(self, setup):
        super().__init__(setup)
        memory, who = setup.memory, setup.who
        toolbox = tools(memory, who=who, origin=setup.origin, shared=setup.shared) if setup.tools else []
        if setup.action:
            toolbox.append(guard(memory, setup.action, setup.needs, who=who) if setup.needs else setup.action)
        options = {"read_later": setup.read_later, "capture": setup.capture, "shared": setup.shared}
        providers = [TrothProvider(memory, who=who, **options)] if setup.backend else []
        self.agent = Agent(
            client(setup) or llm(setup.model_url),
            setup.prompt,
            name="helper",
            tools=toolbox,
            context_providers=providers,
            default_options=OPTIONS.get(setup.provider),
        )
        self.sessions = defaultdict(self.agent.create_session)

    async def arun(self, turn):
        with troth.context(user_id=turn.user):
            return (await self.agent.run(messages(turn), session=self.sessions[turn.conversation])).text

    async def astream(self, turn):
        with troth.context(user_id=turn.user):
            stream = self.agent.run(messages(turn), session=self.sessions[turn.conversation], stream=True)
            async for _ in stream:  # an update may replace earlier text, so they can't just be joined
                pass
            return (await stream.get_final_response()).text

    async def delegate(self, turn, model):
        model.script(ToolCall("helper", {"task": turn.text}))
        with troth.context(user_id=turn.user):
            await Agent(llm(self.setup.model_url), tools=[self.agent.as_tool()]).run("Ask your colleague.")

    async def run_with_tool(self, turn, tool):
        with troth.context(user_id=turn.user):
            await Agent(llm(self.setup.model_url), tools=[tool]).run(messages(turn))

    async def thread(self, turn):
        return self.sessions[turn.conversation].session_id

    async def saved(self, turn):
        return str(self.sessions[turn.conversation].to_dict())

    @staticmethod
    def reader(model_url):
        return model_from(llm(model_url))


def messages(turn):
    return [*(Message(role, [text]) for role, text in turn.history), Message("user", turn.parts)]
