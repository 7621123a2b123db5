import { chart, SERIES, spans } from "./chart.js";
import { button, callBlock, copyButton, empty, fill, h, table } from "./dom.js";
import { count, duration, moment, number, percent } from "./format.js";
import { loaded } from "./shell.js";

const SUMMARY =
  "What your key’s apps sent through the gateway, and how much of it needed no chat model. Tokens and time are estimates.";

export function savings() {
  return loaded("Savings", SUMMARY, "savings", (data, reload) =>
    data.hours.length || data.tools.length
      ? [traffic(data.hours, reload), standings(data), disagreements(data.disagreements)]
      : invitation(reload),
  );
}

function invitation(reload) {
  const base = new URL("v1", location.href).href;
  const lines = `export OPENAI_BASE_URL=${base}\nexport OPENAI_API_KEY=YOUR_KERNEL_HOST_KEY`;
  return empty(
    "No traffic yet",
    h("p", "Start an app that uses OpenAI’s API with these two lines, and your own key in the second:"),
    h("pre.wraps", lines),
    h("p.muted", "Its requests go on to the provider unchanged, and this page shows what could have been saved."),
    h(
      "div.row",
      copyButton(() => lines, ""),
      button("Refresh", reload),
    ),
  );
}

function traffic(hours, reload) {
  const body = h("div.stack");
  const periods = spans(hours);
  const buttons = periods.map((period) => button(period.title, () => show(period)));
  function show(period) {
    buttons.forEach((choice, at) => choice.setAttribute("aria-pressed", String(periods[at] === period)));
    fill(body, figures(period.total), chart(period));
  }
  // The shortest period that leaves nothing out.
  show(periods.find((period) => period.total.requests === periods.at(-1).total.requests));
  const choices = h("div.segments", { role: "group", "aria-label": "Period" }, buttons);
  return h("section.stack", h("div.row", choices, h("span.grow"), button("Refresh", reload, "quiet")), body);
}

function figures(total) {
  const figure = (title, value, note) => h("div.card", h("dt", title), h("dd.value", value), h("dd.muted", note));
  const share = (part) => (total.requests ? percent(part / total.requests) : "–");
  const of = (part) => `${number(part)} of ${count(total.requests, "request")}`;
  return h(
    "dl.figures",
    figure(SERIES.local, share(total.local), of(total.local)),
    figure(SERIES.would_be_local, share(total.would_be_local), of(total.would_be_local)),
    figure("Tokens saved", number(total.tokens_saved), `${number(total.tokens_missed)} more could have been`),
    figure(
      "Time saved",
      duration(total.seconds_saved * 1000),
      `${duration(total.seconds_missed * 1000)} more could have been`,
    ),
  );
}

function standings({ tools, max_wrong }) {
  const rows = tools.map((tool) => [
    [h("code", tool.tool), h("small.muted", tool.model)],
    tool.compared
      ? [percent(tool.agreed / tool.compared), h("small.muted", `${number(tool.agreed)} of ${number(tool.compared)}`)]
      : "–",
    percent(tool.bound / 100),
    verdict(tool),
  ]);
  const explanation =
    "Agreement is how often the router’s call was the chat model’s. The bound is the highest rate of disagreement " +
    `that is still plausible, over all tools. It must be within ${max_wrong}% before any tool may answer.`;
  return section(
    "Trust, tool by tool",
    explanation,
    rows.length > 0 && h("div.card.flush", table(["Tool", "Agreement", "Bound", "Standing"], rows, "folding")),
    "No call has been compared yet.",
  );
}

function verdict(tool) {
  if (tool.needs) return [h("span.badge", "Learning"), h("small.muted", tool.needs)];
  if (tool.is_named) return h("span.badge.local", "Answers locally");
  return [
    h("span.badge.warn", "Ready"),
    h("small.muted", "To let it answer, serve with ", h("code", `--answer ${tool.tool}`)),
  ];
}

function disagreements(all) {
  const side = (title, calls, others) => {
    const twin = (call) => others.find((other) => other.tool === call.tool);
    const differs = (call) => (name, value) => !twin(call)?.arguments.some(([n, v]) => n === name && v === value);
    const shown = calls.map((call) => callBlock(call, differs(call)));
    return h(
      "div",
      h("small.muted", title),
      shown.length ? shown : h("div.call.muted", "No call: it answered in words."),
    );
  };
  const rows = all.map(({ text, at, ours, theirs, certainty }) =>
    h(
      "li",
      h("div.text", text),
      h("small.muted", `${moment(at)} · ${percent(certainty)} certain`),
      h("div.sides", side("The router’s call", [ours], theirs), side("The chat model’s call", theirs, [ours])),
    ),
  );
  return section(
    "Recent disagreements",
    "Requests for which the router would have made another call. Each was answered by the chat model.",
    rows.length > 0 && h("ul.card.list", rows),
    "There have been none.",
  );
}

function section(title, explanation, content, otherwise) {
  return h(
    "section.stack.apart",
    h("div", h("h2", title), h("p.muted", explanation)),
    content || h("p.card.muted", otherwise),
  );
}
