"""Runs where the SDK is 1.x. It starts the command in its arguments, and approves what it is asked."""

import asyncio
import json
import sys
from importlib.metadata import version

from mcp import ClientSession, StdioServerParameters, types
from mcp.client.stdio import stdio_client


async def approve(context, params):
    return types.ElicitResult(action="accept", content={"decision": "approve"})


async def main(calls, command, *arguments):
    async with (
        stdio_client(StdioServerParameters(command=command, args=list(arguments))) as streams,
        ClientSession(*streams, elicitation_callback=approve) as session,
    ):
        await session.initialize()
        results = [(await session.call_tool(*call)).structuredContent for call in json.loads(calls)]
    print(json.dumps([version("mcp"), *results]))


asyncio.run(main(*sys.argv[1:]))
