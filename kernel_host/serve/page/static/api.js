// Requests to the server. The key travels in a header and never in a cookie, so no other site can act with it.

import { inBrowser } from "./storage.js";

const UNREACHABLE = "The server cannot be reached. Check that kernel-host serve is running, then try again.";

let key = inBrowser.get("key");

export const hasKey = () => Boolean(key);

export function setKey(value) {
  key = value;
  inBrowser.set("key", value);
}

async function send(method, path, body, signal) {
  const sent = key;
  const headers = { Authorization: `Bearer ${encodeKey(sent)}`, "Content-Type": "application/json" };
  const response = await fetch(`api/${path}`, { method, headers, body: body && JSON.stringify(body), signal }).catch(
    () => Promise.reject(new Error(UNREACHABLE)),
  );
  if (response.ok) return response;
  if (response.status === 401 && sent === key) dispatchEvent(new Event("keyrefused"));
  const refusal = await response.json().catch(() => null);
  throw new Error(refusal?.error?.message ?? `The server answered with status ${response.status}.`);
}

/** A header cannot hold what is not ASCII. Such a key is wrong anyway, and the server should get to say so. */
const encodeKey = (text) => (text ?? "").replace(/[^ -~]/g, "?");

export async function request(method, path, body) {
  return (await send(method, path, body)).json();
}

/** Yields each line of a streamed answer, parsed. */
export async function* events(path, body, signal) {
  const reader = (await send("POST", path, body, signal)).body.getReader();
  const decoder = new TextDecoder();
  let rest = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => Promise.reject(new Error(UNREACHABLE)));
    if (done) return;
    const lines = (rest + decoder.decode(value, { stream: true })).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line) yield JSON.parse(line);
  }
}
