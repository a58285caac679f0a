"""A host, as far as the tests need one: the SDK's real client, with a person who gives one answer."""

import asyncio
import sys

from mcp import Client, StdioServerParameters, types

FREE = {"text": "Acme is on Free now.", "subject": "acme", "predicate": "plan", "value": "Free"}
AGENT_TOOLS = {"remember", "recall", "history", "forget", "check_before_act", "prune"}
AGENT_TOOLS |= {"pending", "inspect", "changes"}


class Person:
    def __init__(self, decision):
        self.decision, self.asked = decision, []

    async def __call__(self, context, params):
        self.asked.append(params.message)
        if self.decision in ("decline", "cancel"):
            return types.ElicitResult(action=self.decision)
        return types.ElicitResult(action="accept", content={"decision": self.decision})


def command(db, *options):
    return StdioServerParameters(
        command=sys.executable, args=["-m", "troth_cli", "mcp", "--db", str(db), *options]
    )


def talk(server, *calls, **client_options):
    """Returns the tools by name, and then the result of each (name, arguments)."""

    async def session():
        async with Client(server, **client_options) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            return [tools, *[await client.call_tool(*call) for call in calls]]

    return asyncio.run(session())


def text(result):
    return result.content[0].text
