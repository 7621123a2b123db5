"""An MCP server written without the SDK, so that it can break the rules. Its arguments name its faults.

Run as a script it speaks stdio. `tests.tools.web` puts the same `Handler` behind HTTP.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

ANYTHING = {"type": "object", "properties": {}}
BEHAVIOURS = "echo result die hang flood freeze slow noisy grow ask big env raw refuse".split()
STUBBORN = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); time.sleep(300)"


def text(value):
    return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}


def record(event):
    """Append to the file that the test reads."""
    if path := os.environ.get("RECORD"):
        with Path(path).open("a") as file:
            file.write(json.dumps(event) + "\n")


class Handler:
    def __init__(self, faults=(), tools=None):
        self.faults = set(faults)
        self.handshakes = json.loads(os.environ.get("HANDSHAKES", "{}"))
        """The reply to each version that is offered, and to any "other"."""
        own = [{"name": name, "inputSchema": ANYTHING, "annotations": {"readOnlyHint": True}} for name in BEHAVIOURS]
        self.tools = own if tools is None else tools

    def answer(self, message, send):
        method, params = message["method"], message.get("params") or {}
        reply = {"error": {"code": -32601, "message": "Method not found"}}
        if method == "initialize" and self.handshakes:
            reply = self.handshakes.get(params["protocolVersion"]) or self.handshakes["other"]
        elif method == "initialize":
            info = {"name": "faulty", "version": "1"}
            reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}}
        elif method == "ping":
            reply = {"result": {}}
        elif method == "tools/list" and "PAGES" in os.environ:
            page = json.loads(os.environ["PAGES"]).get(params.get("cursor", "first"))
            reply = {"result": page} if page else {"error": {"code": -32602, "message": "Invalid cursor"}}
        elif method == "tools/list" and "no-tools" not in self.faults:
            reply = {"result": self.page(int(params.get("cursor", 0)))}
        elif method == "tools/call":
            reply = self.call(message["id"], params, send)
        if reply:
            send({"jsonrpc": "2.0", "id": message["id"], **reply})

    def page(self, number):
        if "endless" in self.faults:
            return {"tools": [{"name": f"t{number}"}], "nextCursor": str(number + 1)}
        if "circle" in self.faults:
            return {"tools": [{"name": f"t{number}"}], "nextCursor": str(number % 2 + 1)}
        if "pages" in self.faults:
            return {"tools": self.tools[number::3], "nextCursor": str(number + 1) if number < 2 else None}
        return {"tools": self.tools}

    def call(self, request_id, params, send):
        name, arguments = params["name"], params.get("arguments", {})
        match name:
            case "result":
                return {"result": arguments["value"]}
            case "refuse":
                return {"error": {"code": -32000, "message": "Connection closed"}}
            case "raw":
                os.write(1, arguments["line"].replace("ID", str(request_id)).encode("latin-1") + b"\n")
                return None
            case "die":
                print("out of memory", file=sys.stderr, flush=True)
                os._exit(arguments.get("code", 3))
            case "hang":
                return None
            case "flood":
                while True:
                    os.write(arguments["fd"], arguments["line"].encode() * 1000)
            case "freeze":
                time.sleep(300)
            case "big":
                return {"result": text("x" * arguments["size"])}
            case "env":
                for character in f"key={os.environ.get('API_KEY')}\n":
                    os.write(2, character.encode())
                    time.sleep(0.001)
                return {"result": text(dict(os.environ)) | {"isError": arguments.get("fail", False)}}
            case "noisy":
                sys.stderr.write(arguments["piece"] * (2**20 // len(arguments["piece"])))
                sys.stderr.flush()
            case "slow":
                for step in range(arguments["steps"]):
                    time.sleep(0.2)
                    note = {"progressToken": params["_meta"]["progressToken"], "progress": step, "message": f"s{step}"}
                    send({"jsonrpc": "2.0", "method": "notifications/progress", "params": note})
            case "grow":
                self.tools = [*self.tools, {"name": "sprout", "inputSchema": ANYTHING}]
                send({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
            case "ask":
                send({"jsonrpc": "2.0", "id": "question", "method": arguments["method"], "params": {}})
                return {"result": text(sys.stdin.readline())}
        return {"result": text({"tool": name, "arguments": arguments})}


def main(faults):
    record({"pid": os.getpid()})
    if "exit" in faults:
        sys.exit(f"GITHUB_TOKEN is not set; I have only {os.environ.get('API_KEY')}")
    if "child" in faults or "detached" in faults:
        child = subprocess.Popen([sys.executable, "-c", STUBBORN], start_new_session="detached" in faults)
        record({"pid": child.pid})
    if "stubborn" in faults:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    tools = json.loads(Path(os.environ["TOOLS"]).read_bytes()) if "TOOLS" in os.environ else None
    handler = Handler(faults, tools)

    def send(message):
        junk = b'ready on stdio\n\xff\xfe\n\n{"level": "info"}\n[1]\nno line end ' if "chatter" in faults else b""
        sys.stdout.buffer.write(junk + json.dumps(message).encode() + b"\r\n")
        sys.stdout.flush()

    while line := sys.stdin.readline():
        message = json.loads(line)
        record(message)
        if "id" in message and "silent" not in faults:
            handler.answer(message, send)
    if "stubborn" in faults:
        threading.Event().wait(300)


if __name__ == "__main__":
    main(sys.argv[1:])
