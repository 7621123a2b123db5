# /// script
# requires-python = ">=3.11"
# dependencies = ["agent-framework-openai", "langchain[openai]", "openai-agents", "pydantic-ai-slim[openai]"]
# ///
"""The agent libraries, in an environment of their own."""

from functools import partial

import agent_framework
import agents
import pydantic_ai
from agent_framework.openai import OpenAIChatClient
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from looping import INSTRUCTIONS, run, track_order
from openai import AsyncOpenAI

agents.set_tracing_disabled(True)  # it would send traces to OpenAI


async def langchain(use_responses, model, text, stream):
    chat = ChatOpenAI(model=model, streaming=stream, use_responses_api=use_responses, max_retries=0)
    state = await create_agent(chat, [track_order], system_prompt=INSTRUCTIONS).ainvoke({"messages": [("user", text)]})
    return state["messages"][-1].text


async def openai_agents(kind, model, text, stream):
    tools = [agents.function_tool(track_order)]
    agent = agents.Agent("shop", instructions=INSTRUCTIONS, model=kind(model, AsyncOpenAI(max_retries=0)), tools=tools)
    if not stream:
        return (await agents.Runner.run(agent, text)).final_output
    running = agents.Runner.run_streamed(agent, text)
    async for _ in running.stream_events():
        pass
    return running.final_output


async def pydantic(kind, model, text, stream):
    agent = pydantic_ai.Agent(f"{kind}:{model}", instructions=INSTRUCTIONS, tools=[track_order])
    if not stream:
        return (await agent.run(text)).output
    async with agent.run_stream(text) as running:
        return await running.get_output()


async def microsoft(model, text, stream):
    agent = agent_framework.Agent(client=OpenAIChatClient(model=model), instructions=INSTRUCTIONS, tools=[track_order])
    if stream:
        return "".join([update.text async for update in agent.run(text, stream=True)])
    return (await agent.run(text)).text


run(
    {
        "langchain chat": partial(langchain, False),
        "langchain responses": partial(langchain, True),
        "openai-agents chat": partial(openai_agents, agents.OpenAIChatCompletionsModel),
        "openai-agents responses": partial(openai_agents, agents.OpenAIResponsesModel),
        "pydantic-ai chat": partial(pydantic, "openai-chat"),
        "pydantic-ai responses": partial(pydantic, "openai-responses"),
        "agent-framework": microsoft,
    }
)
