"""The clients that kernel-host's own dependencies bring: openai and Semantic Kernel."""

import json

import openai
from looping import INSTRUCTIONS, run, track_order
from openai.types.chat import ChatCompletion
from openai.types.responses import Response
from semantic_kernel.agents import ChatCompletionAgent
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.functions import KernelPlugin, kernel_function

client = openai.AsyncOpenAI(max_retries=0)
PROPERTIES = {"number": {"type": "integer"}}
SCHEMA = {"type": "object", "properties": PROPERTIES, "required": ["number"], "additionalProperties": False}
FUNCTION = {"name": "track_order", "description": "Track an order.", "parameters": SCHEMA, "strict": True}


async def chat(model, text, stream):
    request = {
        "model": model,
        "messages": [{"role": "user", "content": text}],
        "tools": [{"type": "function", "function": FUNCTION}],
    }
    while True:
        if stream:
            async with client.chat.completions.stream(**request, stream_options={"include_usage": True}) as events:
                reply = await events.get_final_completion()
        else:
            reply = ChatCompletion.model_validate((await client.chat.completions.create(**request)).to_dict())
        message = reply.choices[0].message
        if not message.tool_calls:
            return message.content
        call = message.tool_calls[0]
        result = track_order(**json.loads(call.function.arguments))
        request["messages"] += [message.to_dict(), {"role": "tool", "tool_call_id": call.id, "content": result}]


async def responses(model, text, stream):
    request = {"model": model, "input": text, "tools": [{"type": "function", **FUNCTION}]}
    while True:
        if stream:
            async with client.responses.stream(**request) as events:
                reply = await events.get_final_response()
        else:
            reply = Response.model_validate((await client.responses.create(**request)).to_dict())
        if (call := reply.output[0]).type != "function_call":
            return reply.output_text
        result = {
            "type": "function_call_output",
            "call_id": call.call_id,
            "output": track_order(**json.loads(call.arguments)),
        }
        request |= {"previous_response_id": reply.id, "input": [result]}


async def semantic_kernel(model, text, stream):
    service = OpenAIChatCompletion(model, async_client=client)
    plugin = KernelPlugin("shop", functions=[kernel_function(track_order)])
    agent = ChatCompletionAgent(service=service, name="shop", instructions=INSTRUCTIONS, plugins=[plugin])
    if stream:
        return "".join([str(piece.content) async for piece in agent.invoke_stream(text)])
    return str((await agent.get_response(text)).content)


run({"openai chat": chat, "openai responses": responses, "semantic-kernel": semantic_kernel})
