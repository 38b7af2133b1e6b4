"""The two usual ways to offer Python as a FastMCP tool: `exec` in the server's process, and ipykernel."""

import contextlib
import io
import sys
import time

from fastmcp import FastMCP
from jupyter_client.manager import start_new_async_kernel

server = FastMCP("peer")
names = {}
kernels = []


async def output_of(client, code):
    parts = []
    reply = await client.execute_interactive(code, output_hook=lambda m: parts.append(m["content"].get("text", "")))
    assert reply["content"]["status"] == "ok", reply["content"]
    return "".join(parts)


@server.tool
async def in_process(code: str) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as stdout:
        exec(code, names)
    return stdout.getvalue()


@server.tool
async def in_ipykernel(code: str) -> str:
    if not kernels:
        kernels.append(await start_new_async_kernel())
    return await output_of(kernels[0][1], code)


@server.tool
async def time_new_ipykernel(code: str) -> float:
    started = time.perf_counter()
    manager, client = await start_new_async_kernel()
    await output_of(client, code)
    elapsed = time.perf_counter() - started
    client.stop_channels()
    await manager.shutdown_kernel(now=True)
    return elapsed * 1000


server.run("http", host="127.0.0.1", port=int(sys.argv[1]), log_level="error", show_banner=False)
