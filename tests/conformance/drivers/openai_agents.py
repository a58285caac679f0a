from functools import cache

from agents import Agent, OpenAIChatCompletionsModel, Runner, SQLiteSession, function_tool
from openai import AsyncOpenAI

from troth.testing import Driver, ToolCall
from troth_openai_agents import TrothSession, guard, model_from, run_config, tools


@cache
def llm(url):
    return OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=url, api_key="unused", max_retries=0))


class OpenAIAgentsDriver(Driver):
    title = "OpenAI Agents SDK"
    module = "troth_openai_agents"
    framework_modules = ("agents",)
    install = "troth[openai-agents]"

    def __init__(self, setup):
        super().__init__(setup)
        memory, who = setup.memory, setup.who
        toolbox = tools(memory, who=who, origin=setup.origin) if setup.tools else []
        if setup.action:
            action = function_tool(setup.action)
            toolbox.append(guard(memory, action, setup.needs, who=who) if setup.needs else action)
        self.agent = Agent("helper", instructions=setup.prompt, model=llm(setup.model_url), tools=toolbox)
        self.config = run_config(memory, who=who) if setup.backend else None
        self.sessions = {}

    def session(self, turn):
        if turn.conversation not in self.sessions:
            setup, session = self.setup, SQLiteSession(turn.conversation)
            if setup.backend:
                session = TrothSession(
                    setup.memory, who=setup.who, read_later=setup.read_later, session=session
                )
            self.sessions[turn.conversation] = session
        return self.sessions[turn.conversation]

    def start(self, runner, turn):
        parts = [{"type": "input_text", "text": part} for part in turn.parts]
        items = [{"role": role, "content": text} for role, text in turn.history]
        items.append({"role": "user", "content": turn.text if len(parts) == 1 else parts})
        context = {"user_id": turn.user}
        return runner(self.agent, items, context=context, session=self.session(turn), run_config=self.config)

    def run(self, turn):
        return self.start(Runner.run_sync, turn).final_output

    async def arun(self, turn):
        return (await self.start(Runner.run, turn)).final_output

    async def astream(self, turn):
        result = self.start(Runner.run_streamed, turn)
        async for _ in result.stream_events():
            pass
        return result.final_output

    async def delegate(self, turn, model):
        model.script(ToolCall("helper", {"input": turn.text}))
        colleague = self.agent.as_tool("helper", "Asks a colleague.", session=self.session(turn))
        lead = Agent("lead", model=llm(self.setup.model_url), tools=[colleague])
        await Runner.run(lead, "Ask your colleague.", context={"user_id": turn.user}, run_config=self.config)

    async def saved(self, turn):
        return str(await self.session(turn).get_items())

    @staticmethod
    def reader(model_url):
        return model_from(llm(model_url))
