from functools import cache

from openai import AsyncOpenAI
from pydantic_ai import Agent
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.conformance.clients.pydantic_ai import client
from troth.testing import Driver, ToolCall
from troth_pydantic_ai import TrothMemory, guard, model_from, tools


@cache
def llm(url):
    sdk = AsyncOpenAI(base_url=url, api_key="unused", max_retries=0)
    return OpenAIChatModel("scripted", provider=OpenAIProvider(openai_client=sdk))


class PydanticAIDriver(Driver):
    title = "Pydantic AI"
    module = "troth_pydantic_ai"
    framework_modules = ("pydantic_ai",)
    install = "troth[pydantic-ai]"
    providers = ("anthropic", "gemini", "responses", "responses-chained")
    opts_into = ("conversations", "placement", "delegation")

    def __init__(self, setup):
        super().__init__(setup)
        memory, who = setup.memory, setup.who
        toolbox = tools(memory, who=who, origin=setup.origin, shared=setup.shared) if setup.tools else []
        if setup.action:
            toolbox.append(guard(memory, setup.action, setup.needs, who=who) if setup.needs else setup.action)
        options = {"read_later": setup.read_later, "capture": setup.capture, "shared": setup.shared}
        self.native = [TrothMemory(memory, who=who, **options)] if setup.backend else []
        self.agent = Agent(
            client(setup) or llm(setup.model_url),
            instructions=setup.prompt,
            tools=toolbox,
            capabilities=self.native,
        )
        self.histories = {}

    def start(self, runner, turn):
        brought = [
            ModelRequest.user_text_prompt(text) if role == "user" else ModelResponse([TextPart(text)])
            for role, text in turn.history
        ]
        prompt = turn.text if len(turn.parts) == 1 else list(turn.parts)
        return runner(
            prompt, message_history=self.histories.get(turn.conversation, brought), user_id=turn.user
        )

    def keep(self, turn, result):
        self.histories[turn.conversation] = result.all_messages()
        return result

    def run(self, turn):
        return self.keep(turn, self.start(self.agent.run_sync, turn)).output

    async def arun(self, turn):
        return self.keep(turn, await self.start(self.agent.run, turn)).output

    async def astream(self, turn):
        async with self.start(self.agent.run_stream_events, turn) as stream:
            events = [event async for event in stream]
        return self.keep(turn, events[-1].result).output

    async def delegate(self, turn, model):
        async def colleague(request: str) -> str:
            """Asks a colleague."""
            return (await self.agent.run(request)).output

        model.script(ToolCall("colleague", {"request": turn.text}))
        await Agent(llm(self.setup.model_url), tools=[colleague]).run(
            "Ask your colleague.", user_id=turn.user
        )

    async def run_with_tool(self, turn, tool):
        await self.start(Agent(llm(self.setup.model_url), tools=[tool]).run, turn)

    async def thread(self, turn):
        return self.histories[turn.conversation][-1].conversation_id

    async def saved(self, turn):
        return str(self.histories[turn.conversation])

    @staticmethod
    def reader(model_url):
        return model_from(llm(model_url))
