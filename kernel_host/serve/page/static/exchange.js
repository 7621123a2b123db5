// One request and its reply, drawn as the reply arrives. All that it shows is in `turn`, which is plain data.

import { button, callBlock, copyButton, draw, fill, h, problem, table } from "./dom.js";
import { duration, percent } from "./format.js";
import { plainText } from "./plain.js";

const PATHS = { local: "Local", rule: "Local", model: "Chat model", none: "Not answered" };
const OUTCOMES = { ok: "Ran", error: "Failed", declined: "Declined" };

export class Exchange {
  constructor(turn, actions) {
    this.turn = turn;
    this.actions = actions;
    this.parts = h("div.parts", turn.parts.map(drawPart));
    this.ending = h("div.ending");
    const { text, selection } = turn.asked;
    const asked = h("div.asked", selection && h("blockquote", selection), text);
    this.element = h("article.exchange", asked, h("div.reply", this.parts, this.ending));
    if (turn.end) this.finish();
    else this.apply({ type: "status", text: "Working" });
  }

  apply(event) {
    const { turn } = this;
    if (event.type === "started") turn.id = event.turn;
    else if (event.type === "status") fill(this.ending, h("p.muted.working", { role: "status" }, event.text));
    else if (event.type === "end") this.finish(event);
    else if (event.type === "text" && event.kept !== null) this.continueText(event);
    else {
      turn.parts.push(event);
      this.parts.append(drawPart(event));
    }
  }

  /** Blocks that have not changed stay as they are, and so does a selection in them. */
  continueText({ kept, blocks }) {
    const at = this.turn.parts.findLastIndex((part) => part.type === "text");
    const part = this.turn.parts[at];
    const prose = this.parts.children[at];
    part.blocks = [...part.blocks.slice(0, kept), ...blocks];
    while (prose.childNodes.length > kept) prose.lastChild.remove();
    for (const block of blocks) prose.append(draw(block));
  }

  get awaitsAnswer() {
    return Boolean(this.turn.end?.approval) && !this.turn.isAnswered;
  }

  closeApproval() {
    if (!this.awaitsAnswer) return;
    this.turn.isAnswered = true;
    this.finish();
  }

  /** What a screen reader is told when the turn ends. */
  spoken() {
    const { error, approval, stopped } = this.turn.end;
    if (approval) return `Approval needed for ${approval.tool}. Answer yes or no.`;
    return stopped ? "Stopped." : error ? "" : plainText(this.answer()).slice(0, 500);
  }

  /** The elements that hold the answer itself, without the steps that led to it. */
  answer() {
    return [...this.parts.querySelectorAll(":scope > .prose, :scope > .result")];
  }

  finish(end = this.turn.end) {
    const { asked } = this.turn;
    this.turn.end = end;
    this.outcome = h("div.outcome", { role: "status" });
    const why = end.why && whyPanel(end.why);
    const retry = button("Edit and send again", () => this.actions.reuse(asked));
    fill(
      this.ending,
      end.approval && this.approval(end.approval),
      end.error && [problem(end.error), h("div", retry)],
      end.stopped && h("p.muted", "Stopped. A tool that had already started may still have taken effect."),
      end.path && this.footer(why),
      why,
      this.outcome,
    );
    this.showCorrection();
  }

  approval(call) {
    const answer = (text) => (event) => event.detail < 2 && this.actions.send({ text });
    const run = button("Run it", answer("yes"), call.destructive ? "danger" : "primary");
    const isOpen = this.awaitsAnswer;
    return h(
      `div.card.approval.${isOpen ? "open" : ""}`,
      { role: "group", "aria-label": `Approval for ${call.tool}` },
      h("strong", isOpen ? "Run this call?" : "Asked for approval"),
      callBlock(call),
      isOpen && [h("p.muted", call.reason), h("div.row", run, button("Don’t run", answer("no")))],
    );
  }

  footer(why) {
    const { end } = this.turn;
    const hasAnswer = end.ok && !end.approval && this.answer().length > 0;
    const toggle = (event) => {
      why.hidden = !why.hidden;
      event.currentTarget.setAttribute("aria-expanded", String(!why.hidden));
      why.scrollIntoView({ block: "nearest" });
    };
    const insert = async () => {
      await this.actions.insert(this.answer());
      fill(this.outcome, h("p.note.learned", "Inserted as a tracked change."));
    };
    const wrong = async () => {
      await this.actions.wrong(this.turn);
      this.showCorrection();
    };
    return h(
      "div.row.footer",
      h(`span.badge.${end.path}`, PATHS[end.path]),
      h("span.muted.time", duration(end.ms)),
      why && button("Why", toggle, "quiet", { "aria-expanded": "false" }),
      end.can_correct && button("Wrong", this.guarded(wrong), "quiet"),
      hasAnswer && !this.actions.insert && copyButton(() => plainText(this.answer())),
      hasAnswer && this.actions.insert && button("Insert", this.guarded(insert), "quiet.strong"),
    );
  }

  /** A handler that ignores a second click while the first is at work, and shows its failure. */
  guarded(work) {
    let isAtWork = false;
    return async (event) => {
      if (isAtWork || event.detail > 1) return;
      isAtWork = true;
      await work().catch((error) => fill(this.outcome, problem(error.message)));
      this.outcome.scrollIntoView({ block: "nearest" });
      isAtWork = false;
    };
  }

  showCorrection() {
    const { correction, canEscalate, end } = this.turn;
    if (!correction) return;
    const escalated = { text: end.request, escalate: true, from_document: this.turn.asked.from_document };
    const again = button("Ask the chat model", () => this.actions.send(escalated));
    fill(this.outcome, h("p.note", correction), canEscalate && h("div", again));
  }
}

function drawPart(part) {
  switch (part.type) {
    case "text":
      return h("div.prose", part.blocks.map(draw));
    case "result":
      return h(`div.result.${part.ok ? "" : "problem"}`, draw(part.content));
    case "call": {
      const time = part.status !== "declined" && ` · ${duration(part.ms)}`;
      const title = [`${OUTCOMES[part.status]} `, h("code", part.tool), time];
      const result = part.content && h("div.result", draw(part.content));
      return h(`details.step.${part.status}`, h("summary", title), h("div.card", callBlock(part), result));
    }
    case "picture":
      return picture(part);
    default:
      return h(`p.note.${part.kind}`, part.text);
  }
}

/** As an image, an SVG can run no script and load nothing. */
function picture({ svg, title }) {
  const src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  const frame = h("div.scrolls", { tabindex: 0 }, h("img", { src, alt: title }));
  const zoom = button(
    "Full size",
    () => zoom.setAttribute("aria-pressed", String(frame.classList.toggle("full"))),
    "quiet",
    { "aria-pressed": "false" },
  );
  const save = h("a.button.quiet", { href: src, download: "graph.svg" }, "Download");
  return h("figure.picture", frame, h("div.row", zoom, save));
}

function whyPanel(why) {
  const section = (titles, rows) => rows.length > 0 && table(titles, rows, "plain");
  return h(
    "div.card.why",
    { hidden: "" },
    h("p", why.reason),
    why.stopped_by && h("p", "The word that stopped a local call: ", h("mark", why.stopped_by)),
    why.certainty > 0 && h("p.muted", `The router was ${percent(why.certainty)} certain of its best call.`),
    section(["Argument", "Value", "Taken from"], why.arguments),
    section(
      ["Most similar example", "Its tool", "Similarity"],
      why.neighbours.map(([text, tool, similarity]) => [text, tool, similarity.toFixed(2)]),
    ),
  );
}
