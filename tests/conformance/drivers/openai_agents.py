from functools import cache

from agents import Agent, OpenAIChatCompletionsModel, Runner, SQLiteSession, function_tool
from openai import AsyncOpenAI

from tests.conformance.clients.openai_agents import client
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
    providers = ("responses", "responses-chained")
    opts_into = ("conversations", "placement", "delegation")

    def __init__(self, setup):
        super().__init__(setup)
        memory, who = setup.memory, setup.who
        toolbox = tools(memory, who=who, origin=setup.origin, shared=setup.shared) if setup.tools else []
        if setup.action:
            action = function_tool(setup.action)
            toolbox.append(guard(memory, action, setup.needs, who=who) if setup.needs else action)
        model = client(setup) or llm(setup.model_url)
        self.agent = Agent("helper", instructions=setup.prompt, model=model, tools=toolbox)
        self.options = {"who": who, "read_later": setup.read_later, "capture": setup.capture}
        self.config = run_config(memory, shared=setup.shared, **self.options) if setup.backend else None
        self.sessions, self.last_ids = {}, {}

    def session(self, turn):
        if turn.conversation not in self.sessions:
            setup, session = self.setup, SQLiteSession(turn.conversation)
            if setup.backend:
                session = TrothSession(setup.memory, session=session, **self.options)
            self.sessions[turn.conversation] = session
        return self.sessions[turn.conversation]

    def start(self, runner, turn):
        parts = [{"type": "input_text", "text": part} for part in turn.parts]
        items = [{"role": role, "content": text} for role, text in turn.history]
        items.append({"role": "user", "content": turn.text if len(parts) == 1 else parts})
        context = {"user_id": turn.user}
        return runner(self.agent, items, context=context, run_config=self.config, **self.history(turn))

    def history(self, turn):
        if self.setup.provider != "responses-chained":
            return {"session": self.session(turn)}
        # The SDK refuses a session beside a chain.
        return {
            "previous_response_id": self.last_ids.get(turn.conversation),
            "auto_previous_response_id": True,
        }

    def finish(self, turn, result):
        self.last_ids[turn.conversation] = result.last_response_id
        return result.final_output

    def run(self, turn):
        return self.finish(turn, self.start(Runner.run_sync, turn))

    async def arun(self, turn):
        return self.finish(turn, await self.start(Runner.run, turn))

    async def astream(self, turn):
        result = self.start(Runner.run_streamed, turn)
        async for _ in result.stream_events():
            pass
        return self.finish(turn, result)

    async def delegate(self, turn, model):
        model.script(ToolCall("helper", {"input": turn.text}))
        colleague = self.agent.as_tool("helper", "Asks a colleague.", session=self.session(turn))
        lead = Agent("lead", model=llm(self.setup.model_url), tools=[colleague])
        await Runner.run(lead, "Ask your colleague.", context={"user_id": turn.user}, run_config=self.config)

    async def run_with_tool(self, turn, tool):
        lead = Agent("lead", model=llm(self.setup.model_url), tools=[function_tool(tool)])
        await Runner.run(lead, turn.text, context={"user_id": turn.user})

    async def saved(self, turn):
        return str(await self.session(turn).get_items())

    @staticmethod
    def reader(model_url):
        return model_from(llm(model_url))
