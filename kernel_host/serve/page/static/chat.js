// The conversation. The server holds what it needs to go on; this tab holds what is shown, across reloads.

import { events, request } from "./api.js";
import { button, fill, h, problem } from "./dom.js";
import { count } from "./format.js";
import { Exchange } from "./exchange.js";
import { inTab } from "./storage.js";

const SAVED_VERSION = 1;
const PLACEHOLDER = "Ask your tools";
const MAX_TURNS = 100;
const NEAR_END_PIXELS = 80;

/** `word`, in a task pane, has `selection()` and `insert(elements)`. */
export function chat(session, word = null) {
  const saved = inTab.get("chat");
  const turns = saved?.version === SAVED_VERSION && saved.user === session.name ? saved.turns : [];
  const actions = { send, reuse, wrong, insert: word?.insert };
  let running = null;
  let selection = "";
  let isAtEnd = true;
  let preparing = null;

  const log = h("div.log");
  const scroller = h("div.scroller", { onscroll }, log);
  // A picture gets its height only once it has loaded, and the field below may grow.
  log.addEventListener("load", keepEndInSight, true);
  new ResizeObserver(keepEndInSight).observe(scroller);
  const announcer = h("div.unseen", { role: "status" });
  const attached = h("div.attached");
  const field = h("textarea", {
    rows: 1,
    placeholder: PLACEHOLDER,
    "aria-label": "Request",
    oninput: fit,
    onkeydown(event) {
      if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
    },
  });
  const sendButton = h("button.primary", "Send");
  const stopButton = button("Stop", stop, "", { hidden: "", title: "Stop (Esc)" });
  const extras = [button("New chat", restart, "quiet"), word && button("Use selection", takeSelection, "quiet")];
  const controls = h("div.row", extras, h("span.grow"), stopButton, sendButton);
  const composer = h("form.composer", { onsubmit: submit }, attached, field, controls);
  const onkeydown = (event) => event.key === "Escape" && running?.abort();
  const root = h("div.chat", { onkeydown, onshown }, h("h1.unseen", "Chat"), scroller, announcer, composer);

  let exchanges = [];
  redraw();
  addEventListener("pagehide", () => running && save());
  return root;

  function onscroll() {
    isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PIXELS;
  }

  function keepEndInSight() {
    if (isAtEnd && turns.length) scroller.scrollTop = scroller.scrollHeight;
  }

  function onshown() {
    isAtEnd = true;
    keepEndInSight();
    field.focus();
  }

  function redraw() {
    for (const turn of turns) turn.end ??= { stopped: true };
    exchanges = turns.map((turn) => new Exchange(turn, actions));
    fill(log, turns.length ? exchanges.map((exchange) => exchange.element) : welcome(session, suggest));
  }

  function save() {
    // When the tab's storage is full, the oldest turns give way.
    let kept = turns;
    while (!inTab.set("chat", { version: SAVED_VERSION, user: session.name, turns: kept }) && kept.length) {
      kept = kept.slice(Math.ceil(kept.length / 2));
    }
  }

  function fit() {
    preparing ??= request("POST", "prepare").catch(() => null);
    field.style.height = "auto";
    field.style.height = `${field.scrollHeight}px`;
  }

  function suggest(text) {
    field.value = text;
    fit();
    field.focus();
  }

  function reuse(asked) {
    attach(asked.from_document ? asked.text : (asked.selection ?? ""));
    suggest(asked.from_document ? "" : asked.text);
  }

  function submit(event) {
    event.preventDefault();
    const text = field.value.trim();
    if (running || !(text || selection)) return;
    send(text ? { text, selection } : { text: selection, from_document: true });
    attach("");
    suggest("");
  }

  /** The second click of a double click on Send lands on Stop. */
  function stop(event) {
    if (event.detail < 2) running?.abort();
  }

  function restart() {
    running?.abort();
    turns.length = 0;
    save();
    redraw();
    field.focus();
  }

  async function takeSelection() {
    try {
      const text = await word.selection();
      attach(text.trim());
      if (!selection) fill(attached, problem("Nothing is selected in the document."));
    } catch (error) {
      fill(attached, problem(error.message));
    }
  }

  function attach(text) {
    selection = text;
    field.placeholder = text ? "Ask about it, or just send it" : PLACEHOLDER;
    const remove = button("Remove", () => attach(""), "quiet");
    const label = h("span.muted.grow", `Selection, ${count(text.length, "character")}`);
    fill(attached, text && [h("div.row", label, remove), h("blockquote", text)]);
    field.focus();
  }

  /** Changes the log, and keeps its end in sight unless the reader has scrolled away from there. */
  function following(change) {
    onscroll();
    change();
    keepEndInSight();
  }

  function setRunning(controller) {
    running = controller;
    if (root.contains(document.activeElement)) field.focus();
    stopButton.hidden = !running;
    sendButton.hidden = Boolean(running);
  }

  /** `asked` has `text`, and may have `selection`, `from_document` or `escalate`. */
  async function send(asked) {
    if (running) return;
    setRunning(new AbortController());
    const { signal } = running;
    // The server may not have saved a turn that was stopped a moment ago, so the one before it is named too.
    const known = exchanges.filter((earlier) => earlier.turn.id);
    const after = [known.at(-1), known.at(-2)].flatMap((earlier) => earlier?.turn.id ?? []);
    const previous = known.at(-1);
    const body = { ...asked, after, saw_approval: previous?.awaitsAnswer ?? false };
    const turn = { asked, parts: [] };
    const exchange = new Exchange(turn, actions);
    if (!turns.length) fill(log);
    turns.push(turn);
    exchanges.push(exchange);
    if (turns.length > MAX_TURNS) {
      turns.shift();
      exchanges.shift().element.remove();
    }
    log.append(exchange.element);
    scroller.scrollTop = scroller.scrollHeight;
    try {
      for await (const event of events("chat", body, signal)) {
        if (event.type === "started") previous?.closeApproval();
        following(() => exchange.apply(event));
      }
      if (!turn.end) throw new Error("The server broke off its answer.");
    } catch (error) {
      const end = signal.aborted ? { stopped: true } : { error: error.message };
      if (!turn.end) following(() => exchange.apply({ type: "end", ...end }));
    }
    setRunning(null);
    save();
    announcer.textContent = exchange.spoken();
  }

  async function wrong(turn) {
    turn.correction = (await request("POST", "wrong", { turn: turn.id })).message;
    exchanges.find((exchange) => exchange.turn === turn)?.closeApproval();
    turn.canEscalate = session.has_model && turn.end.path === "local";
    save();
  }
}

function welcome(session, suggest) {
  const rest = session.has_model
    ? "Anything else goes to the chat model, and teaches the host for next time."
    : "No chat model is configured, so other requests cannot be answered.";
  return h(
    "div.welcome",
    h("h2", "What do you need?"),
    h("p.muted", `A request that a tool can serve is answered locally, in milliseconds. ${rest}`),
    h(
      "div.suggestions",
      session.examples.map(({ source, text }) => button([h("small", source), text], () => suggest(text))),
    ),
  );
}
