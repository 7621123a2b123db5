import { request } from "./api.js";
import { button, empty, fill, h, problem } from "./dom.js";
import { count } from "./format.js";
import { loaded } from "./shell.js";

const KINDS = {
  pack: "Bundled pack",
  plugin: "Plugin",
  kernel: "Plugin",
  stdio: "Local MCP server",
  http: "Remote MCP server",
  sse: "Remote MCP server",
};
const TONES = { ready: "local", failed: "bad", "needs sign-in": "warn" };

export function tools() {
  const news = h("div", { role: "status", tabindex: -1 });
  return loaded("Tools", "The sources of tools in this workspace, and how each is doing.", "tools", (data, reload) => {
    /** Asks the server for a change, and shows the outcome in `place`, or the new list. */
    async function change(method, path, body, place) {
      fill(place, h("p.muted.working", "Working"));
      try {
        const { message } = await request(method, path, body);
        await reload();
        fill(news, h("p.note.learned", message));
        news.focus();
      } catch (error) {
        fill(place, problem(error.message));
      }
    }
    const cards = data.sources.map((source) => card(source, change));
    return [
      data.can_check &&
        h(
          "div",
          button("Check the servers", () => change("POST", "servers/check", {}, news)),
        ),
      news,
      cards.length ? h("div.card.list.sources", cards) : empty("There are no tools yet"),
      data.locked ? h("p.muted", data.locked) : addForm(change),
    ];
  });
}

function card(source, change) {
  const title = [
    h("span.grow", h("strong", source.name), h("small.muted", KINDS[source.kind], " · ", size(source))),
    h(`span.badge.${TONES[source.state] ?? ""}`, source.state),
  ];
  const content = h("div.stack");
  // A server may have thousands of tools, so they are drawn when asked for.
  const ontoggle = () =>
    fill(
      content,
      source.tools.length ? h("ul.tools", source.tools.map(toolRow)) : h("p.muted", "It has no tools at present."),
      source.can_remove && remover(source.name, change),
    );
  return h(
    "section",
    h("details", { ontoggle }, h("summary.row", title), content),
    source.cause && h("p.problem", source.cause),
    source.warnings.map((warning) => h("p.note.warning", warning)),
  );
}

const size = (source) => count(source.tools.length, "tool");

function toolRow(tool) {
  const mark = (text, tone = "") => h(`span.badge.${tone}`, text);
  const effect = tool.read_only ? mark("read-only") : mark(tool.asks ? "asks first" : "runs unasked", "warn");
  return h(
    "li",
    h(
      "div.row",
      h("code", tool.name),
      effect,
      tool.destructive && mark("destructive", "bad"),
      tool.private && mark("private"),
    ),
    h("p.muted", tool.description),
  );
}

function remover(name, change) {
  const place = h("div.row");
  function offer() {
    fill(place, button(`Remove ${name}`, confirm));
  }
  function confirm() {
    const keep = button("Keep it", () => {
      offer();
      place.firstChild.focus();
    });
    const remove = () => change("POST", "servers/remove", { name }, place);
    fill(place, h("span", "This deletes its entry from tools.json."), button("Remove", remove, "danger"), keep);
    keep.focus();
  }
  offer();
  return place;
}

function addForm(change) {
  const name = h("input", { required: "", placeholder: "docs", autocapitalize: "off", spellcheck: "false" });
  const url = h("input", { required: "", type: "url", placeholder: "https://example.com/mcp" });
  const add = h("button.primary", "Add");
  const outcome = h("div", { role: "status" });
  let isAtWork = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (isAtWork) return;
    isAtWork = true;
    await change("POST", "servers", { name: name.value.trim(), url: url.value.trim() }, outcome);
    isAtWork = false;
  }
  return h(
    "form.card.stack",
    { onsubmit },
    h("div", h("h2", "Add a remote MCP server"), h("p.muted", "Every key can use its tools at once.")),
    h("div.row.fields", h("label", "Name", name), h("label.grow", "URL", url), add),
    outcome,
  );
}
