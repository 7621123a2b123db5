"""Starts the provider, `serve` and LiteLLM, and sends them requests."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
import psutil

Json = dict[str, Any]

HERE = Path(__file__).parent
TENANTS = 100
START_SECONDS = 600


def key(tenant: int) -> str:
    return f"sk-benchmark-{tenant:04}"


@dataclass(frozen=True)
class Request:
    body: bytes
    answer: str
    """What the provider is to say: an assistant's message, as JSON."""

    @classmethod
    def of(cls, messages: list[Json], tools: list[Json], answer: Json, **more: object) -> "Request":
        return cls(
            json.dumps({"model": "m", "messages": messages, "tools": tools, **more}).encode(), json.dumps(answer)
        )


@dataclass(frozen=True)
class Reply:
    seconds: float
    is_local: bool
    body: bytes


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process

    @property
    def megabytes(self) -> float:
        return max(one.memory_info().rss for one in self._processes) / 2**20

    @property
    def cpu_seconds(self) -> float:
        return sum(one.cpu_times().user + one.cpu_times().system for one in self._processes)

    @property
    def _processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    async def send(self, session: aiohttp.ClientSession, request: Request, tenant: int = 0) -> Reply:
        started = time.perf_counter()
        async with await self.open(session, request, tenant) as reply:
            body = await reply.read()
        return Reply(time.perf_counter() - started, reply.headers.get("x-kernel-host-path") == "local", body)

    async def open(
        self, session: aiohttp.ClientSession, request: Request, tenant: int, **more: str
    ) -> aiohttp.ClientResponse:
        headers = {
            "authorization": f"Bearer {key(tenant)}",
            "content-type": "application/json",
            "x-answer": request.answer,
        }
        url = f"{self.url}/chat/completions"
        return await session.post(url, data=request.body, headers=headers | more, raise_for_status=True)


def client() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=3))


@contextmanager
def provider(work: Path) -> Iterator[Server]:
    with _started(lambda port: [sys.executable, HERE / "provider.py", port], work, {}) as server:
        yield server


@contextmanager
def gateway(work: Path, behind: Server, *options: str) -> Iterator[Server]:
    """With nothing learned yet."""
    keys = ",".join(f"tenant{tenant}={key(tenant)}" for tenant in range(TENANTS))
    variables = {"KERNEL_HOST_KEYS": keys, "OPENAI_BASE_URL": behind.url, "XDG_DATA_HOME": tempfile.mkdtemp(dir=work)}
    command = [sys.executable, "-m", "kernel_host", "serve", *options, "--port"]
    with _started(lambda port: [*command, port], work, variables) as server:
        yield server


@contextmanager
def litellm(work: Path, behind: Server) -> Iterator[Server]:
    command = ["uv", "run", "--quiet", "--script", HERE / "litellm_proxy.py"]
    with _started(lambda port: [*command, port, behind.url, key(0)], work, {}) as server:
        yield server


@contextmanager
def _started(command: Callable[[str], list[Any]], work: Path, variables: Mapping[str, str]) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    environ = os.environ | variables
    with subprocess.Popen(command(str(address[1])), cwd=work, env=environ, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _accepts(address):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{process.args!r} did not start")
                time.sleep(0.1)
            yield Server(f"http://127.0.0.1:{address[1]}/v1", psutil.Process(process.pid))
        finally:
            process.terminate()


def _accepts(address: tuple[str, int]) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0
