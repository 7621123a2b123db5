import { request } from "./api.js";
import { button, empty, fill, h, problem } from "./dom.js";
import { count, moment, number } from "./format.js";
import { loaded } from "./shell.js";

const PAGE = 50;
const SCOPES = { workspace: "From the chat", gateway: "From your apps" };

export function lessons() {
  const summary = "A lesson is a request, with the call that the chat model chose for it. Only your key sees these.";
  return loaded("Lessons", summary, "lessons", ({ lessons }) =>
    lessons.length
      ? browser(lessons)
      : empty("Nothing is learned yet", h("p.muted", "A lesson is kept when the chat model calls a tool for you.")),
  );
}

const signature = (call) => (call ? `${call.tool}(${call.arguments.map((pair) => pair.join("=")).join(", ")})` : "");

function browser(all) {
  let limit = PAGE;
  const oninput = () => show(PAGE);
  const search = h("input.grow", { type: "search", placeholder: "Search lessons", "aria-label": "Search", oninput });
  const choices = Object.entries(SCOPES).map(([value, title]) => h("option", { value }, title));
  const scope = h("select", { "aria-label": "Origin", oninput }, h("option", { value: "" }, "All lessons"), choices);
  const exporter = button("Export cases", exportCases, "", { title: "Save these as a file for kernel-host eval" });
  const status = h("div.muted", { role: "status" });
  const list = h("ul.card.list");
  const more = button("Show more", () => show(limit + PAGE));
  show(PAGE);
  return [h("div.row.toolbar", search, scope, exporter), status, list, h("div", more)];

  function matching() {
    const words = search.value.toLowerCase().split(/\s+/);
    const holdsWords = ({ text, call }) =>
      words.every((word) => `${text} ${signature(call)}`.toLowerCase().includes(word));
    return all.filter((lesson) => (!scope.value || lesson.scope === scope.value) && holdsWords(lesson));
  }

  function show(rows, news = "") {
    limit = rows;
    const found = matching();
    fill(status, news, found.length < all.length && `${number(found.length)} of `, count(all.length, "lesson"));
    fill(list, found.slice(0, limit).map(row));
    list.hidden = !found.length;
    more.hidden = found.length <= limit;
    exporter.disabled = !found.some((lesson) => lesson.case);
  }

  function row(lesson, at) {
    const { call, rejected } = lesson;
    return h(
      "li.row",
      h(
        "div.grow",
        h("div.text", lesson.text),
        call && h("div", h("code", signature(call))),
        rejected.length > 0 && h("div.muted", "Not for ", h("code", rejected.join(", "))),
        !call && !rejected.length && h("div.muted", "Stays with the chat model"),
        h("small.muted", `${SCOPES[lesson.scope]} · ${moment(lesson.at)}`),
      ),
      button("Forget", (event) => event.detail < 2 && forget(lesson, at), "quiet", {
        "aria-label": `Forget: ${lesson.text}`,
      }),
    );
  }

  async function forget({ text, scope }, at) {
    try {
      await request("POST", "lessons/forget", { text, scope });
    } catch (error) {
      return fill(status, problem(error.message));
    }
    all = all.filter((other) => other.text !== text || other.scope !== scope);
    show(limit, `Forgot “${text}”. `);
    (list.children[at]?.querySelector("button") ?? search).focus();
  }

  function exportCases() {
    const lines = matching().flatMap((lesson) => (lesson.case ? `${lesson.case}\n` : []));
    const href = URL.createObjectURL(new Blob(lines.reverse(), { type: "application/jsonl" }));
    h("a", { href, download: "cases.jsonl" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
