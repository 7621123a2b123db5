// The task pane: the chat, and the only two things that it does with a document. Each waits for its button.

import { about } from "./about.js";
import { chat } from "./chat.js";
import { plainPieces } from "./plain.js";
import { start } from "./shell.js";

async function inWord(work) {
  if (!window.Office) throw new Error("Office.js did not load from Microsoft, so the document cannot be reached.");
  const { host } = await Office.onReady();
  if (host !== Office.HostType.Word) throw new Error("This works only in Word's task pane.");
  if (!Office.context.requirements.isSetSupported("WordApi", "1.4")) {
    throw new Error("This version of Word does not let an add-in track changes.");
  }
  return Word.run(work).catch((error) => Promise.reject(new Error(`Word refused: ${error.message}`)));
}

function selection() {
  return inWord(async (context) => {
    const range = context.document.getSelection().load("text");
    await context.sync();
    // Word ends a paragraph with a carriage return, a line with a vertical tab, and a table's cell with a bell.
    return range.text.replace(/\r\n?|[\v\f]/g, "\n").replaceAll("\x07", "\t");
  });
}

function insert(elements) {
  return inWord(async (context) => {
    const file = context.document.load("changeTrackingMode");
    await context.sync();
    const wasOff = file.changeTrackingMode === "Off";
    if (wasOff) {
      file.changeTrackingMode = "TrackAll";
      await context.sync(); // Should this fail, nothing is written.
    }
    try {
      // After the selection and not over it, as that may be the very text that was asked about.
      let range = file.getSelection();
      const placed = plainPieces(elements).map(({ text, href }) => [(range = range.insertText(text, "After")), href]);
      // Links come last, or the text after one would become part of it.
      for (const [piece, href] of placed) if (href) piece.hyperlink = href;
      await context.sync();
    } finally {
      if (wasOff) {
        file.changeTrackingMode = "Off";
        await context.sync();
      }
    }
  });
}

window.Office?.onReady(); // Word shows an error unless the pane calls this soon after loading.
start({ Chat: (session) => chat(session, { selection, insert }), About: about });
