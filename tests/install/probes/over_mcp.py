"""Tells `troth mcp` of a move, and prints a recall. The argument is the path of the command."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters


async def main():
    server = StdioServerParameters(command=sys.argv[1], args=["mcp"], env=dict(os.environ))
    async with Client(server) as client:
        for text in ["I live in Berlin.", "I moved to Lisbon."]:
            await client.call_tool("remember", {"text": text})
        print((await client.call_tool("recall", {"query": "Where do I live?"})).content[0].text)


asyncio.run(main())
