// A reply as plain text, for the clipboard and for Word. A link's address is spelled out, so it survives printing.

const BLOCKS = new Set(["P", "PRE", "DIV", "BLOCKQUOTE", "H2", "H3", "H4", "H5", "H6", "UL", "OL", "LI", "TR", "HR"]);

/** Returns pieces of `{text}`; that of an address has `href` too. */
export function plainPieces(elements) {
  const pieces = [];
  let owesBreak = false;
  let afterMarker = false;

  function add(text, href) {
    const startsLine = owesBreak && pieces.length > 0 && !afterMarker;
    owesBreak = afterMarker = false;
    if (startsLine) add("\n");
    if (href || !pieces.length || pieces.at(-1).href) pieces.push({ text, href });
    else pieces.at(-1).text += text;
  }

  function visit(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data && add(node.data);
    const { tagName, parentElement, previousSibling } = node;
    owesBreak ||= BLOCKS.has(tagName) || tagName === "BR";
    if (tagName === "A") {
      const href = node.getAttribute("href");
      if (node.textContent === href) return add(href, href);
      add(`${node.textContent} (`);
      add(href, href);
      return add(")");
    }
    if (tagName === "LI") {
      const place = [...parentElement.children].indexOf(node);
      add(parentElement.tagName === "OL" ? `${parentElement.start + place}. ` : "• ");
      afterMarker = true;
    }
    if ((tagName === "TD" || tagName === "TH") && previousSibling) add("\t");
    node.childNodes.forEach(visit);
    owesBreak ||= BLOCKS.has(tagName);
  }

  elements.forEach(visit);
  return pieces;
}

export function plainText(elements) {
  return plainPieces(elements)
    .map((piece) => piece.text)
    .join("");
}
