// Requests over time, as stacked bars in the reader's own time zone.

import { h, table } from "./dom.js";
import { number } from "./format.js";

export const SERIES = { local: "Answered locally", would_be_local: "Would have been local", passed: "Passed on" };
const SUMMED = [...Object.keys(SERIES), "tokens_saved", "tokens_missed", "seconds_saved", "seconds_missed"];
const HOUR_MS = 3_600_000;

/** The periods that can be shown, shortest first. Each has its `bars` and their `total`. */
export function spans(hours) {
  const now = new Date();
  const thisHour = Math.floor(now / HOUR_MS) * HOUR_MS;
  const hoursAgo = (ago) => new Date(thisHour - ago * HOUR_MS);
  const daysAgo = (ago) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - ago);
  const day = { month: "short", day: "numeric" };
  return [
    span("24 hours", 24, hoursAgo, { hour: "numeric", minute: "2-digit" }, hours),
    span("7 days", 7, daysAgo, day, hours),
    span("30 days", 30, daysAgo, day, hours),
  ];
}

function span(title, length, startOf, format, hours) {
  const since = (start) => hours.filter(({ hour }) => hour * 1000 >= start);
  const bars = Array.from({ length }, (_, at) => {
    const ago = length - 1 - at;
    // The last bar has no end, as the server's clock may be ahead of this one.
    const within = since(startOf(ago)).filter(({ hour }) => ago === 0 || hour * 1000 < startOf(ago - 1));
    return { label: startOf(ago).toLocaleString(undefined, format), ...sum(within) };
  });
  return { title, bars, total: sum(bars) };
}

function sum(rows) {
  const total = Object.fromEntries(SUMMED.map((name) => [name, rows.reduce((sum, row) => sum + row[name], 0)]));
  return { ...total, requests: total.local + total.would_be_local + total.passed };
}

/** A round top for the scale, with a whole number as its half. */
function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return [1, 2, 3, 4, 6, 8, 10].map((times) => times * unit).find((top) => top >= most && top % 2 === 0);
}

export function chart({ title, bars, total }) {
  const names = Object.keys(SERIES);
  const top = ceiling(Math.max(...bars.map((bar) => bar.requests)));
  const column = (bar) => {
    const pieces = names.map((name) => {
      const piece = h(`div.series.${name}`);
      piece.style.height = `${(100 * bar[name]) / top}%`;
      return piece;
    });
    return h(
      "div.bar",
      { title: [bar.label, ...names.map((n) => `${SERIES[n]}: ${number(bar[n])}`)].join("\n") },
      pieces,
    );
  };
  const legend = names.map((name) =>
    h("li", h(`span.series.${name}`), `${SERIES[name]} `, h("b", number(total[name]))),
  );
  // Three labels fit even the narrowest screen. Each stands under the middle of its bar.
  const labelled = [1, 3, 5].map((sixths) => Math.floor((bars.length * sixths) / 6));
  const marks = bars.map((bar, at) => h("span", labelled.includes(at) && bar.label));
  const rows = bars.filter((bar) => bar.requests).map((bar) => [bar.label, ...names.map((name) => number(bar[name]))]);
  return h(
    "div.card.stack",
    h("div.row", h("h2.grow", "Requests"), h("ul.row.legend", legend)),
    h(
      "div.chart",
      { role: "img", "aria-label": `Requests in the last ${title}. The table below has the numbers.` },
      h(
        "div.scale",
        [top, top / 2, 0].map((value) => h("span", number(value))),
      ),
      h("div.bars", bars.map(column)),
      h("div.marks", marks),
    ),
    h("details.step", h("summary", "Show as a table"), table(["From", ...Object.values(SERIES)], rows, "plain")),
  );
}
