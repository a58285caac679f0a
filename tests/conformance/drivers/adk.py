import json
from functools import cache

from google.adk.agents import Agent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.apps import App
from google.adk.events import Event
from google.adk.integrations.openai import OpenAILlm
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.tools.agent_tool import AgentTool
from google.genai.types import ModelContent, UserContent
from openai import AsyncOpenAI

from tests.conformance.clients.adk import client
from troth.testing import Driver, ToolCall, Turn
from troth_adk import TrothPlugin, guard, model_from, tools


@cache
def llm(url):
    return OpenAILlm(model="scripted", client=AsyncOpenAI(base_url=url, api_key="unused", max_retries=0))


class AdkDriver(Driver):
    title = "Google ADK"
    module = "troth_adk"
    framework_modules = ("google.adk",)
    install = "troth[adk]"
    opts_into = ("conversations", "placement", "delegation")
    providers = ("anthropic", "gemini", "responses")

    def __init__(self, setup):
        super().__init__(setup)
        memory, who = setup.memory, setup.who
        toolbox = tools(memory, who=who, origin=setup.origin, shared=setup.shared) if setup.tools else []
        if setup.action:
            toolbox.append(guard(memory, setup.action, setup.needs, who=who) if setup.needs else setup.action)
        model = client(setup) or llm(setup.model_url)
        self.agent = Agent(name="helper", model=model, instruction=setup.prompt, tools=toolbox)
        self.plugins = (
            [
                TrothPlugin(
                    memory, who=who, read_later=setup.read_later, capture=setup.capture, shared=setup.shared
                )
            ]
            if setup.backend
            else []
        )
        self.sessions = InMemorySessionService()
        self.runner = self.runner_for(self.agent)

    def runner_for(self, agent):
        app = App(name="app", root_agent=agent, plugins=self.plugins)
        return Runner(app=app, session_service=self.sessions, auto_create_session=True)

    def run(self, turn):
        return (
            list(self.runner.run(**ids(turn), new_message=UserContent(turn.parts)))[-1].content.parts[-1].text
        )

    async def arun(self, turn):
        return await self.send(self.runner, turn)

    async def astream(self, turn):
        return await self.send(self.runner, turn, RunConfig(streaming_mode=StreamingMode.SSE))

    async def send(self, runner, turn, config=None):
        if turn.history:
            session = await self.sessions.create_session(app_name="app", **ids(turn))
            for role, text in turn.history:
                author, content = ("user", UserContent) if role == "user" else ("helper", ModelContent)
                await self.sessions.append_event(session, Event(author=author, content=content(text)))
        events = runner.run_async(**ids(turn), new_message=UserContent(turn.parts), run_config=config)
        return [event async for event in events][-1].content.parts[-1].text

    async def delegate(self, turn, model):
        model.script(ToolCall("helper", {"request": turn.text}))
        lead = Agent(name="lead", model=llm(self.setup.model_url), tools=[AgentTool(self.agent)])
        await self.send(self.runner_for(lead), Turn(["Ask your colleague."], turn.user))

    async def run_with_tool(self, turn, tool):
        lead = Agent(name="lead", model=llm(self.setup.model_url), tools=[tool])
        await self.send(self.runner_for(lead), turn)

    async def saved(self, turn):
        return (await self.sessions.get_session(app_name="app", **ids(turn))).model_dump_json()

    @staticmethod
    def unwrap(result):
        [text] = json.loads(result).values()
        return text

    @staticmethod
    def reader(model_url):
        return model_from(llm(model_url))


def ids(turn):
    return {"user_id": turn.user or "", "session_id": turn.conversation}  # ADK insists on a string
