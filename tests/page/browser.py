"""Chromium, and one tab of it on the page."""

from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.serve.support import KEYS

OFFICE_JS = "https://appsforoffice.microsoft.com/lib/1/hosted/office.js"
PATIENCE_MS = 120_000
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
]


@contextmanager
def open_chromium(program):
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
        yield browser


class Tab:
    def __init__(self, browser, served, width=1100, height=800, **options):
        self.served = served
        self.faults = []
        self.page = page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))
        page.route(lambda url: not url.startswith(served.url), self._outside)

    def _outside(self, route):
        if route.request.url == OFFICE_JS and "/word" in self.page.url:
            route.fulfill(path=Path(__file__).with_name("office.js"), content_type="text/javascript")
        else:
            self.faults.append(f"requested {route.request.url}")
            route.abort()

    def open(self, tenant, path):
        self.page.goto(self.served.url + path + (f"#key={KEYS[tenant]}" if tenant else ""))
        return self

    def go(self, view):
        self.page.get_by_role("link", name=view, exact=True).click()
        expect(self.page.get_by_role("heading", level=1, name=view)).to_be_visible()
        expect(self.page.get_by_text("Loading", exact=True)).to_have_count(0)
        return self.page.locator(".view")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).last

    @property
    def field(self):
        return self.page.get_by_role("textbox", name="Request")

    @property
    def reply(self):
        return self.page.locator(".reply").last

    def type(self, text):
        self.field.fill(text)
        self.field.press("Enter")

    def finished(self):
        expect(self.button("Send")).to_be_visible()
        return self.reply

    def ask(self, text):
        self.type(text)
        return self.finished()

    def press(self, name):
        self.button(name).click()
        return self.finished()

    def overflow(self):
        """The parts of the frame that would need scrolling sideways."""
        return self.page.evaluate(
            """() => [...document.querySelectorAll("body, header, .view, .scroller, .composer, .gate")]
                .filter((part) => part.scrollWidth > part.clientWidth).map((part) => part.className || part.tagName)"""
        )
