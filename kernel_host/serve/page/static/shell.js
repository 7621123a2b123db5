// Signing in, the bar at the top, and switching between views.

import { hasKey, request, setKey } from "./api.js";
import { button, fill, h, problem } from "./dom.js";
import { inTab } from "./storage.js";

const brand = () => h("span.brand", h("img", { src: "static/icon.svg", alt: "" }), "kernel-host");

/** `views` maps each title to a function from the session to an element. The first, the chat, is made only once. */
export function start(views) {
  let show = null;
  let attempts = 0;

  async function open() {
    show = null;
    if (!hasKey()) return signIn();
    const attempt = ++attempts; // The answer to an earlier key may come after that to a later one.
    try {
      const session = await request("GET", "session");
      if (attempt !== attempts) return;
      show = frame(views, session);
      show();
    } catch (error) {
      if (attempt === attempts && hasKey()) gate(problem(error.message), button("Try again", open, "primary"));
    }
  }

  function signIn(message) {
    const field = h("input", { id: "key", type: "password", required: "", autocomplete: "current-password" });
    const onsubmit = (event) => {
      event.preventDefault();
      setKey(field.value.trim());
      open();
    };
    gate(
      h("p.muted", "Enter your key, or open the link that the server printed when it started."),
      h("form", { onsubmit }, h("label", { for: "key" }, "Key"), field, h("button.primary", "Sign in")),
      message && problem(message),
    );
    field.focus();
  }

  addEventListener("keyrefused", () => {
    setKey(null);
    show = null;
    signIn("The server did not accept that key, or the link has expired.");
  });
  addEventListener("hashchange", () => (takeKeyFromLink() ? open() : show?.()));
  takeKeyFromLink();
  open();
}

/** The key leaves the address at once, so that it is in no bookmark or screenshot. */
function takeKeyFromLink() {
  const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("key");
  if (key) {
    setKey(key);
    location.replace("#chat");
  }
  return Boolean(key);
}

function gate(...content) {
  fill(document.body, h("main.gate", h("div.card", h("h1", brand()), content)));
}

function signOut() {
  setKey(null);
  inTab.set("chat", null);
  location.reload();
}

/** Returns the function that shows the view which the address names. */
function frame(views, session) {
  const titles = Object.keys(views);
  const links = titles.map((title) => h("a", { href: `#${title.toLowerCase()}` }, title));
  const chat = views[titles[0]](session);
  const other = h("div.view", { tabindex: -1 });
  const account = h("span.account", h("span.muted", session.name), button("Sign out", signOut, "quiet"));
  fill(document.body, h("header", brand(), h("nav", links), account), h("main", chat, other));

  let shown = null;
  return () => {
    const at = Math.max(
      0,
      links.findIndex((link) => link.hash === location.hash),
    );
    links.forEach((link, place) => link.setAttribute("aria-current", place === at ? "page" : "false"));
    document.title = `${titles[at]} · kernel-host`;
    chat.hidden = at > 0;
    other.hidden = at === 0;
    fill(other, at > 0 && views[titles[at]](session));
    other.scrollTop = 0;
    if (at === 0) chat.dispatchEvent(new Event("shown"));
    else if (shown !== null) other.focus();
    shown = at;
  };
}

/** A view that shows what `api/PATH` answers. `render(data, reload)` gives its content. */
export function loaded(title, summary, path, render) {
  const body = h("div.stack", h("p.muted.working", { role: "status" }, "Loading"));
  async function reload() {
    try {
      fill(body, render(await request("GET", path), reload));
    } catch (error) {
      fill(body, problem(error.message), h("div", button("Try again", reload)));
    }
  }
  reload();
  return titled(title, summary, body);
}

export function titled(title, summary, body) {
  return h("div.sheet", h("h1", title), h("p.summary", summary), body);
}
