from functools import cache

from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool

import troth
from tests.conformance.clients.crewai import client
from troth.testing import Driver, ToolCall
from troth_crewai import TrothMemory, guard, model_from, tools


@cache
def llm(url, stream=False):
    """One for each way, because a streaming crew leaves its model streaming."""
    return LLM(model="openai/scripted", base_url=url, api_key="unused", max_retries=0, stream=stream)


class CrewAIDriver(Driver):
    """A turn is a crew with one task. CrewAI keeps no conversation, and an agent runs one task at a time."""

    title = "CrewAI"
    module = "troth_crewai"
    framework_modules = ("crewai",)
    install = "troth[crewai]"
    opts_into = ("conversations", "placement", "delegation")
    providers = ("anthropic", "gemini", "responses", "responses-chained")

    def __init__(self, setup):
        super().__init__(setup)
        memory, who, action = setup.memory, setup.who, setup.action
        self.tools = tools(memory, who=who, origin=setup.origin, shared=setup.shared) if setup.tools else []
        if action:
            self.tools.append(guard(memory, action, setup.needs, who=who) if setup.needs else tool(action))
        self.memory = (
            TrothMemory(
                memory, who=who, read_later=setup.read_later, capture=setup.capture, shared=setup.shared
            )
            if setup.backend
            else None
        )
        self.outputs, self.crews = {}, {}
        self.client = client(setup)

    def agent(self, role="helper", stream=False, **options):
        model = self.client or llm(self.setup.model_url, stream)
        return Agent(
            role=role, goal="Help.", backstory=self.setup.prompt, llm=model, tools=self.tools, **options
        )

    def crew(self, turn, stream=False):
        agent = self.agent(stream=stream)
        task = Task(description=turn.text, expected_output="A reply.", agent=agent)
        return Crew(agents=[agent], tasks=[task], memory=self.memory, stream=stream)

    def run(self, turn):
        with troth.context(user_id=turn.user):
            return self.crew(turn).kickoff().raw

    async def arun(self, turn):
        with troth.context(user_id=turn.user):
            if turn.history:  # only an agent on its own takes a transcript
                transcript = [*turn.history, ("user", turn.text)]
                messages = [{"role": role, "content": text} for role, text in transcript]
                return (await self.agent(memory=self.memory).kickoff_async(messages)).raw
            crew = self.crews[turn.conversation] = self.crew(turn)
            output = self.outputs[turn.conversation] = await crew.kickoff_async()
            return output.raw

    async def astream(self, turn):
        with troth.context(user_id=turn.user):
            stream = await self.crew(turn, stream=True).kickoff_async()
            return "".join([chunk.content async for chunk in stream if not chunk.tool_call])

    async def delegate(self, turn, model):
        request = {"task": turn.text, "context": "None.", "coworker": "helper"}
        model.script(ToolCall("delegate_work_to_coworker", request))
        lead = self.agent("lead", allow_delegation=True)
        task = Task(description="Ask your colleague.", expected_output="A reply.", agent=lead)
        with troth.context(user_id=turn.user):
            await Crew(agents=[lead, self.agent()], tasks=[task], memory=self.memory).kickoff_async()

    async def run_with_tool(self, turn, function):
        lead = Agent(role="lead", goal="Help.", backstory="Leads.", llm=llm(self.setup.model_url))
        task = Task(description=turn.text, expected_output="A reply.", agent=lead, tools=[tool(function)])
        with troth.context(user_id=turn.user):
            await Crew(agents=[lead], tasks=[task], memory=self.memory).kickoff_async()

    async def thread(self, turn):
        return str(self.crews[turn.conversation].id)

    async def saved(self, turn):
        return str(self.outputs[turn.conversation].tasks_output[0].messages)

    @staticmethod
    def reader(model_url):
        return model_from(llm(model_url))
