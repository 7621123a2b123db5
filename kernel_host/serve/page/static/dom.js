// Builds elements. A string only ever becomes a text node: nothing on this page is parsed as HTML.

/** `h("a.quiet", {href, onclick}, ...children)`. Attributes and children that are null or false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  element.classList.add(...classes.filter(Boolean));
  fill(element, children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
}

export function button(label, onclick, style = "", attributes = {}) {
  return h(`button.${style}`, { type: "button", onclick, ...attributes }, label);
}

export function link(href, ...children) {
  return h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, children);
}

/** A wide table or block scrolls by itself, and so needs a stop for the keyboard. */
export function scrolling(content) {
  return h("div.scrolls", { tabindex: 0 }, content);
}

/** Draws a node from the server: a string, or `[tag, attributes, ...children]`. */
export function draw(node) {
  if (typeof node === "string") return document.createTextNode(node);
  const [tag, attributes, ...rest] = node;
  const children = rest.map(draw);
  if (tag === "a") return link(attributes.href, children);
  const element = h(tag, attributes, children);
  return tag === "table" || tag === "pre" ? scrolling(element) : element;
}

export function table(titles, rows, style = "") {
  const head = titles.map((title) => h("th", { scope: "col" }, title));
  const cells = (row) => row.map((cell, at) => h("td", { "data-title": titles[at] }, cell));
  const body = rows.map((row) => h("tr", cells(row)));
  return h(`table.${style}`, h("thead", h("tr", head)), h("tbody", body));
}

/** A call with each argument on a line of its own. Those named in `marked` stand out. */
export function callBlock(call, marked = () => false) {
  const lines = call.arguments.map(([name, value]) =>
    h("div.argument", h("span.name", `${name}: `), h(marked(name, value) ? "mark" : "span", value)),
  );
  return h("div.call", h("strong", call.tool), lines.length ? lines : h("div.argument.name", "no arguments"));
}

export function problem(message) {
  return h("p.problem", { role: "alert" }, message);
}

export function empty(title, ...children) {
  return h("div.card.empty", h("h2", title), children);
}

export function copyButton(text, style = "quiet") {
  const copy = button(
    "Copy",
    async () => {
      try {
        await navigator.clipboard.writeText(text());
        copy.textContent = "Copied";
      } catch {
        copy.textContent = "Cannot copy here";
      }
      setTimeout(() => (copy.textContent = "Copy"), 2000);
    },
    style,
  );
  return copy;
}
