"""Servers on 127.0.0.1: the SDK's own, and a faulty one that can also demand OAuth from its own sign-in service."""

import base64
import hashlib
import json
import secrets
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import uvicorn
from mcp.server.fastmcp import FastMCP
from starlette.applications import Starlette
from starlette.routing import Mount

from tests.tools.faulty_server import Handler


@contextmanager
def sdk_server(transport, mounted=False):
    """Yields the URL, and a function that stops the server early. A mounted app redirects from /mcp to /mcp/."""
    server = FastMCP("real", log_level="CRITICAL", streamable_http_path="/" if mounted else "/mcp")

    @server.tool()
    def add(a: int, b: int) -> int:
        return a + b

    app = server.sse_app() if transport == "sse" else server.streamable_http_app()
    if mounted:
        app = Starlette(routes=[Mount("/mcp", app)], lifespan=lambda _: server.session_manager.run())
    runner = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=0.1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=runner.run, args=([listener],), daemon=True)
        thread.start()

        def stop():
            runner.should_exit = True
            thread.join(10)

        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/{'sse' if transport == 'sse' else 'mcp'}", stop
        finally:
            stop()


class Web(ThreadingHTTPServer):
    """Streamable HTTP at /mcp. Set `fault` to a function of the request to answer the next call in its place."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Request)
        self.base = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.base}/mcp"
        self.handler = Handler()
        self.sessions = set()
        self.unknown_session = 404
        self.fault = None
        self.calls = []
        self.headers = []
        self.demands_token = False
        self.access, self.refresh = set(), set()
        self.token_life = 3600
        self.token_status = 200
        self.grants = []
        self.user_agrees = True
        self.challenge = None
        self.screen = lambda request, message: False
        """Sees each message first, and returns True if it has answered."""
        self.redirect = None
        """The status and Location with which /moved answers."""
        self.metadata, self.resource_metadata, self.extra_reply = {}, {}, {}
        """Laid over the two documents, and over the query that the browser comes back with."""
        self.metadata_path = "/.well-known/oauth-protected-resource/mcp"
        self.registrations, self.authorizations, self.token_requests = [], [], []
        self.scopes, self.unknown_scopes = {}, set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Request(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body="", kind="application/json", **headers):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(data)
        return True

    def do_DELETE(self):
        self.reply(200)

    def do_GET(self):
        web, url = self.server, urlsplit(self.path)
        if url.path == web.metadata_path:
            self.reply(200, {"resource": web.url, "authorization_servers": [web.base]} | web.resource_metadata)
        elif url.path == "/.well-known/oauth-authorization-server":
            endpoints = {
                f"{kind}_endpoint": f"{web.base}/as/{kind}" for kind in ("authorization", "token", "registration")
            }
            self.reply(200, {"issuer": web.base, "response_types_supported": ["code"], **endpoints} | web.metadata)
        elif url.path == "/as/authorization":
            query = dict(parse_qsl(url.query))
            web.challenge = query["code_challenge"]
            verdict = {"code": "granted"} if web.user_agrees else {"error": "access_denied"}
            web.authorizations.append(query)
            if web.unknown_scopes & set(query.get("scope", "").split()):
                verdict = {"error": "invalid_scope"}
            back = urlencode(verdict | {"state": query["state"]} | web.extra_reply)
            self.reply(302, Location=f"{query['redirect_uri']}?{back}")
        else:
            self.reply(405 if url.path == "/mcp" else 404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/as/registration":
            client = {
                "client_id": "c1",
                "client_secret": "s3cr3t-c1",
                "token_endpoint_auth_method": "client_secret_post",
            }
            self.server.registrations.append(json.loads(body))
            self.reply(201, json.loads(body) | client)
        elif self.path == "/as/token":
            self.token(dict(parse_qsl(body)))
        elif self.path == "/moved":
            self.reply(self.server.redirect[0], Location=self.server.redirect[1])
        elif self.path in ("/mcp", "/moved/"):
            self.mcp(json.loads(body))
        elif self.path == "/page":
            self.reply(200, "<html>Welcome</html>", "text/html")
        else:
            self.reply(404)

    def token(self, form):
        web = self.server
        if basic := self.headers["Authorization"]:
            name, _, secret = base64.b64decode(basic.removeprefix("Basic ")).decode().partition(":")
            form |= {"basic": name, "client_secret": secret}
        web.token_requests.append(form)
        web.grants.append(form["grant_type"])
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        is_proven = base64.urlsafe_b64encode(digest).rstrip(b"=").decode() == web.challenge
        if web.token_status != 200:
            return self.reply(web.token_status)
        if form.get("client_secret") != "s3cr3t-c1" or not (is_proven or form.get("refresh_token") in web.refresh):
            return self.reply(400, {"error": "invalid_grant"})
        access, refresh = secrets.token_hex(12), secrets.token_hex(12)
        web.access.add(access)
        web.scopes[access] = web.authorizations[-1].get("scope", "").split() if web.authorizations else []
        web.refresh = {refresh}  # each serves once
        tokens = {"access_token": access, "refresh_token": refresh, "token_type": "bearer"}
        return self.reply(200, tokens | {"expires_in": web.token_life})

    def mcp(self, message):
        web, session = self.server, self.headers["Mcp-Session-Id"]
        web.headers.append(self.headers)
        if web.screen(self, message):
            return None
        if web.demands_token and self.headers.get("Authorization", "").removeprefix("Bearer ") not in web.access:
            challenge = f'Bearer resource_metadata="{web.base}{web.metadata_path}"'
            return self.reply(401, WWW_Authenticate=challenge)
        if message.get("method") == "initialize" and session is None:
            web.sessions.add(session := secrets.token_hex(4))
        if session not in web.sessions:
            return self.reply(web.unknown_session)
        if "id" not in message:
            return self.reply(202)
        if message["method"] == "tools/call":
            web.calls.append(message["params"])
            if web.fault:
                return web.fault(self)
        sent = []
        web.handler.answer(message, sent.append)
        events = "".join(f"data: {json.dumps(one)}\n\n" for one in sent)
        return self.reply(200, events, "text/event-stream", Mcp_Session_Id=session)
