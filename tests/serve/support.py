"""`kernel-host serve` as a real process, on a free port of 127.0.0.1."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

KEYS = {"alice": "alice-key-4f9d27c1b8", "bob": "bob-key-81c5e03a6d"}
PATH = "x-kernel-host-path"


def eventually(check, seconds=90):
    """The first true result of `check()`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} seconds"
        time.sleep(0.05)
    return result


class Served:
    """`with Served("--answer", "*", env={...}) as served:`. Alice is the operator. A variable set to None is unset."""

    def __init__(self, *options, env=None, cwd=None):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "output"
        self._clients = []
        variables = os.environ | {"KERNEL_HOST_KEYS": ",".join(map("=".join, KEYS.items()))} | (env or {})
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "kernel_host", "serve", "--port", "0", *map(str, options)],
                env={name: str(value) for name, value in variables.items() if value is not None},
                cwd=cwd or self._folder.name,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def __enter__(self):
        try:
            eventually(lambda: "Ctrl-C" in self.output or self.process.poll() is not None, 180)
            assert self.process.poll() is None, self.output
        except BaseException:
            self.__exit__()
            raise
        self.url = re.search(r"serving at (\S+)", self.output)[1]
        return self

    def __exit__(self, *exception):
        for client in self._clients:
            client.close()
        self.process.terminate()
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self._last_output = self.output
        self._folder.cleanup()

    @property
    def output(self):
        return self._log.read_text("utf-8") if self._log.exists() else self._last_output

    def client(self, tenant="alice", **options):
        headers = {"authorization": f"Bearer {KEYS.get(tenant, tenant)}"} if tenant else {}
        self._clients.append(httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False, **options))
        return self._clients[-1]
