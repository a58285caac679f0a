from functools import cache

from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.learn import LearningMachine
from agno.models.openai import OpenAIChat
from agno.team import Team

from tests.conformance.clients.agno import client
from troth.testing import Driver, ToolCall
from troth_agno import TrothLearningStore, guard, model_from, tools


@cache
def llm(url):
    return OpenAIChat(id="scripted", base_url=url, api_key="unused", max_retries=0)


class AgnoDriver(Driver):
    title = "Agno"
    module = "troth_agno"
    framework_modules = ("agno",)
    install = "troth[agno]"
    opts_into = ("conversations", "placement", "delegation")
    providers = ("anthropic", "gemini", "responses", "responses-chained")

    def __init__(self, setup):
        super().__init__(setup)
        memory, who = setup.memory, setup.who
        toolbox = tools(memory, who=who, origin=setup.origin, shared=setup.shared) if setup.tools else []
        if setup.action:
            toolbox.append(guard(memory, setup.action, setup.needs, who=who) if setup.needs else setup.action)
        store = TrothLearningStore(
            memory, who=who, read_later=setup.read_later, capture=setup.capture, shared=setup.shared
        )
        self.agent = Agent(
            id="helper",
            model=client(setup) or llm(setup.model_url),
            instructions=setup.prompt,
            tools=toolbox,
            db=InMemoryDb(),
            add_history_to_context=True,
            learning=LearningMachine(custom_stores={"troth": store}) if setup.backend else None,
        )

    def run(self, turn):
        return self.agent.run(**arguments(turn)).content

    async def arun(self, turn):
        return (await self.agent.arun(**arguments(turn))).content

    async def astream(self, turn):
        events = self.agent.arun(**arguments(turn), stream=True)
        return "".join([event.content or "" async for event in events if event.event == "RunContent"])

    async def delegate(self, turn, model):
        model.script(ToolCall("delegate_task_to_member", {"member_id": "helper", "task": turn.text}))
        await Team([self.agent], model=llm(self.setup.model_url)).arun("Ask a colleague.", user_id=turn.user)

    async def run_with_tool(self, turn, tool):
        await Agent(model=llm(self.setup.model_url), tools=[tool]).arun(**arguments(turn))

    async def saved(self, turn):
        return str(self.agent.get_session(turn.conversation).to_dict())

    @staticmethod
    def reader(model_url):
        return model_from(llm(model_url))


def arguments(turn):
    content = turn.text if len(turn.parts) == 1 else [{"type": "text", "text": part} for part in turn.parts]
    transcript = [{"role": role, "content": text} for role, text in [*turn.history, ("user", content)]]
    return {
        "input": transcript if turn.history else content,
        "user_id": turn.user,
        "session_id": turn.conversation,
    }
