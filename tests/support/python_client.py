"""Drives toolhost with the official Python client, and prints what it saw as JSON.

Usage: python_client.py stdio PROGRAM, or python_client.py http URL TOKEN
"""

import asyncio
import json
import os
import sys

import httpx
from mcp import ClientSession, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client


async def answer_form(_context, _params):
    return types.ElicitResult(action="accept", content={"name": "Ada"})


def open_transport(kind, target, token=None):
    if kind == "stdio":
        return stdio_client(StdioServerParameters(command=target, args=["serve"], env=dict(os.environ)))
    return streamable_http_client(target, http_client=httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"}))


async def main():
    async with (
        open_transport(*sys.argv[1:]) as (read, write, *_),
        ClientSession(read, write, elicitation_callback=answer_form) as session,
    ):
        welcome = await session.initialize()
        tools = await session.list_tools()
        measures = await session.call_tool("test_structured_content", {"width": 2, "height": 3})
        greeting = await session.call_tool("test_input_required_result_elicitation", {})
        resource = await session.read_resource("test://static-text")
        seen = {
            "server": welcome.serverInfo.name,
            "tools": [tool.name for tool in tools.tools],
            "measures": measures.structuredContent,
            "greeting": greeting.content[0].text,
            "resource": resource.contents[0].text,
        }
    print(json.dumps(seen))


asyncio.run(main())
