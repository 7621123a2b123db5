// openai for Node and Vercel's ai, driven as looping.py drives the Python clients.
import assert from "node:assert";
import { openai as vercel } from "@ai-sdk/openai";
import { generateText, jsonSchema, stepCountIs, streamText } from "ai";
import OpenAI from "openai";

const client = new OpenAI({ maxRetries: 0 });
const parameters = { type: "object", properties: { number: { type: "integer" } }, required: ["number"] };
const definition = { name: "track_order", description: "Track an order.", parameters };
const track = ({ number }) => `parcel ${number}`;

async function chat(model, text, stream) {
  const tools = [{ type: "function", function: { ...definition, function: track, parse: JSON.parse } }];
  return client.chat.completions.runTools({ model, messages: [{ role: "user", content: text }], tools, stream }).finalContent();
}

async function responses(model, text, stream) {
  const request = { model, input: [{ role: "user", content: text }], tools: [{ type: "function", ...definition }] };
  for (;;) {
    const reply = await (stream ? client.responses.stream(request).finalResponse() : client.responses.create(request));
    const [item] = reply.output;
    if (item.type !== "function_call") return item.content[0].text;
    request.input.push(item, { type: "function_call_output", call_id: item.call_id, output: track(JSON.parse(item.arguments)) });
  }
}

const ai = (kind) => async (model, prompt, stream) => {
  const tools = { track_order: { description: definition.description, inputSchema: jsonSchema(parameters), execute: track } };
  const options = { model: vercel[kind](model), prompt, tools, stopWhen: stepCountIs(3), maxRetries: 0 };
  return (await (stream ? streamText : generateText)(options)).text;
};

const clients = { "node chat": chat, "node responses": responses, "ai chat": ai("chat"), "ai responses": ai("responses") };
for (const [name, ask] of Object.entries(clients)) {
  for (const stream of [false, true]) {
    let said = "";
    for (let number = 1000; number < 1400 && !said.startsWith("kh0"); number++) {
      said = await ask(`${name} ${stream}`, `track order ${number}`, stream);
      assert(said.endsWith(`parcel ${number}`), `${name}: ${said}`);
    }
    assert(said.startsWith("kh0"), `${name} was never answered locally`);
    assert.match(await ask("kernel-host", "what is 15% of 80", stream), /12/);
    console.log(name, stream ? "streamed" : "whole");
  }
}
