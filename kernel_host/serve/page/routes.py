"""The addresses of the page's API."""

from starlette.routing import BaseRoute, Route

from kernel_host.serve.page.chat import Chat
from kernel_host.serve.page.records import Records
from kernel_host.serve.page.sources import Sources
from kernel_host.serve.services import Services
from kernel_host.serve.workspace.conversations import Conversations


def api_routes(services: Services, conversations: Conversations) -> list[BaseRoute]:
    chat, records, sources = Chat(services, conversations), Records(services), Sources(services)
    return [
        Route("/api/session", chat.session),
        Route("/api/prepare", chat.prepare, methods=["POST"]),
        Route("/api/chat", chat.send, methods=["POST"]),
        Route("/api/wrong", chat.wrong, methods=["POST"]),
        Route("/api/savings", records.savings),
        Route("/api/lessons", records.lessons),
        Route("/api/lessons/forget", records.forget, methods=["POST"]),
        Route("/api/tools", sources.listed),
        Route("/api/servers/check", sources.check, methods=["POST"]),
        Route("/api/servers", sources.add, methods=["POST"]),
        Route("/api/servers/remove", sources.remove, methods=["POST"]),
    ]
