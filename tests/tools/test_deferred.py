"""What is left unloaded for speed, in a fresh process each, and that it is whole once someone uses it."""

import subprocess
import sys

import pytest

CALL_A_SERVER = """
import asyncio, sys
from kernel_host.tools import deferred

deferred.allow()
from kernel_host import Host

async def main():
    async with Host.open(sys.argv[1], lazy=True) as host:
        assert (await host.conversation().call("s.echo")).ok

asyncio.run(main())
heavy = {"openai._client", "openai.types.chat", "pybars._compiler", "mcp.server", "uvicorn", "jsonschema"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
"""
USES = {
    "by name": """
from openai import AsyncOpenAI
from mcp import ClientSession
import openai, mcp.types, pybars
assert openai.types.Model and mcp.types.Tool and "stdio_client" in dir(mcp) and not hasattr(mcp, "absent")
assert pybars.Compiler().compile("{{a}}")({"a": 1}) == "1" and pybars.PybarsError is not Exception
""",
    "by inner module": """
from openai.types.responses import Response
from openai.resources.chat import AsyncChat
from mcp.client.stdio import StdioServerParameters
import mcp.server.stdio
assert mcp.StdioServerParameters is StdioServerParameters and mcp.server.stdio.stdio_server is mcp.stdio_server
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel import Kernel
from semantic_kernel.functions import KernelArguments
from semantic_kernel.prompt_template import HandlebarsPromptTemplate, PromptTemplateConfig

config = PromptTemplateConfig(template="Hello {{name}}", template_format="handlebars")
rendering = HandlebarsPromptTemplate(prompt_template_config=config).render(Kernel(), KernelArguments(name="Ada"))
assert asyncio.run(rendering) == "Hello Ada"
""",
}


@pytest.mark.parametrize("use", USES)
def test_a_call_loads_only_what_it_needs_and_the_libraries_still_work_in_full(bench, use):
    bench.configure({"s": bench.server()})
    command = [sys.executable, "-c", CALL_A_SERVER + USES[use], bench.root]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_program_that_imports_the_host_keeps_its_libraries_whole():
    program = "import sys; from kernel_host import Host; print('openai' in sys.modules, 'pybars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "True True\n"
