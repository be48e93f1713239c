"""Serving the tools over stdio. The event loop only routes: all work is done on threads."""

import asyncio
import gc
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import IO, cast

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from dibs import __version__
from dibs.errors import DibsError
from dibs.events import mcp_ticket
from dibs.mcp.client import Client, ToolRequest
from dibs.mcp.stdio import Wire
from dibs.mcp.tools import INSTRUCTIONS, TOOLS
from dibs.store.records import Json
from dibs.text import printable, quoted


def serve(name: str | None) -> None:
    """Answer requests until standard input ends."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for the thread that is reading
    gc.freeze()  # or a full collection would walk all of the SDK's models in the middle of an edit
    asyncio.run(_run(Client(name)))


async def _run(client: Client) -> None:
    # With any limit, calls that wait could take every thread from the release that they are waiting for.
    threads = ThreadPoolExecutor(max_workers=sys.maxsize)
    asyncio.get_running_loop().set_default_executor(threads)
    wire = anyio.wrap_file(cast(IO[str], Wire()))
    server = _server(client)
    async with stdio_server(wire, wire) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _server(client: Client) -> Server:
    async def list_tools(_: ServerRequestContext, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listed() for tool in TOOLS.values()])

    async def call_tool(_: ServerRequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in TOOLS:
            unknown = f"there is no tool {quoted(params.name, 80)}; use one of {', '.join(TOOLS)}"
            raise MCPError(types.INVALID_PARAMS, unknown)
        try:
            return _text(await _call(client, params))
        except (DibsError, OSError) as error:
            return _text(f"dibs: {printable(str(error))}", failed=True)

    server = Server(
        "dibs",
        version=__version__,
        instructions=INSTRUCTIONS if client.is_where_dibs_works() else None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware.clear()  # the SDK's tracing, which dibs has no use for
    return server


async def _call(client: Client, params: types.CallToolRequestParams) -> str:
    arguments = params.arguments or {}
    call = ToolRequest(client, dict(params.meta or {}), mcp_ticket(params.name, arguments))
    try:
        return await asyncio.to_thread(_run_tool, params.name, call, arguments)
    except asyncio.CancelledError:
        call.abandoned.set()
        raise


def _run_tool(name: str, call: ToolRequest, arguments: Json) -> str:
    text = TOOLS[name].run(call, arguments)
    return f"{text}\ndibs: {warning}" if (warning := call.warning()) else text


def _text(text: str, *, failed: bool = False) -> types.CallToolResult:
    # A file name that is not UTF-8 cannot be sent as it is.
    content = types.TextContent(type="text", text=text.encode(errors="backslashreplace").decode())
    return types.CallToolResult(content=[content], is_error=failed)
