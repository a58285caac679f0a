"""Drivers that only pass each turn on to worker.ts, where the real agents run."""

import asyncio
import inspect
import logging
from dataclasses import asdict
from pathlib import Path
from typing import ClassVar
from uuid import uuid4

import troth
from troth._client import identity
from troth.testing import Driver, ToolCall

PACKAGE = Path(__file__).parents[1]

PASSED_ON = ("backend", "tools", "origin", "prompt", "capture", "shared", "provider")
NO_READER = "The TypeScript client has no reader of its own. The server's `--model` reads, within the turn."


class NodeDriver(Driver):
    node = None
    name: ClassVar[str]
    opts_into = ("conversations", "placement", "delegation")
    providers = ("anthropic", "gemini", "responses", "responses-chained")
    cannot: ClassVar = {
        "test_the_frameworks_own_model_can_be_the_reader": NO_READER,
        "test_reading_can_wait_until_after_the_turn": NO_READER,
        "test_a_missing_framework_names_the_install_command": (
            "Node's own error names the missing package, before any of Troth's code runs."
        ),
    }

    def __init__(self, setup):
        super().__init__(setup)
        memory = setup.memory
        self.agent = {
            "id": uuid4().hex,
            "framework": self.name,
            "url": memory.target,
            "memory": {"apiKey": setup.api_key, "userId": memory.user_id, "scope": memory.scope},
            "modelUrl": setup.model_url,
            "who": setup.who and who_json(setup.who(None)),
            "action": setup.action and action_json(setup.action),
            "needs": [need_json(need, setup.action) for need in setup.needs],
            **{field: getattr(setup, field) for field in PASSED_ON},
        }

    async def order(self, verb, turn, way=None):
        order = {
            "verb": verb,
            "way": way,
            "setup": self.agent,
            "turn": asdict(turn),
            "context": who_json(identity.current() or troth.Who(None)),
        }
        answer = await asyncio.wrap_future(self.node.ask(order, action=self.setup.action, is_cut=self.is_cut))
        for error in answer["logged"]:
            logging.getLogger("troth").error(error["note"], exc_info=error_from(error))
        if "error" in answer:
            raise error_from(answer["error"])
        return answer["reply"]

    def is_cut(self):
        """Whether the test has cut the line to the server."""
        wire = getattr(self.setup.memory._connection.transport, "wire", None)
        return bool(wire and wire.cut)

    async def arun(self, turn):
        return await self.order("run", turn)

    async def astream(self, turn):
        return await self.order("stream", turn)

    async def saved(self, turn):
        return await self.order("saved", turn)

    @staticmethod
    def reader(model_url):
        raise NotImplementedError(NO_READER)


class AiSdkDriver(NodeDriver):
    name, title, module, install = "ai-sdk", "Vercel AI SDK", "troth/ai", "npm install ai"

    async def delegate(self, turn, model):
        model.script(ToolCall("colleague", {"request": turn.text}))
        await self.order("delegate", turn)


class MastraDriver(NodeDriver):
    name, title, module, install = "mastra", "Mastra", "troth/mastra", "npm install @mastra/core"

    async def delegate(self, turn, model):
        model.script(ToolCall("agent-colleague", {"prompt": turn.text}))
        await self.order("delegate", turn)


def who_json(who):
    return {"userId": who.user_id, "scope": who.scope, "source": who.source}


def action_json(action):
    parameters = inspect.signature(action).parameters.values()
    return {
        "name": action.__name__,
        "description": action.__doc__,
        "parameters": [
            {"name": each.name, "isText": each.annotation is str}
            | ({} if each.default is each.empty else {"fallback": each.default})
            for each in parameters
        ],
    }


def need_json(need, action):
    """A function can't be sent, so it goes as the name of the argument that it picks."""
    picks = {name: {"argument": name} for name in inspect.signature(action).parameters}
    return {name: part(picks) if callable(part) else part for name, part in asdict(need).items()}


def error_from(error):
    return getattr(troth, error["name"], RuntimeError)(error["text"])
