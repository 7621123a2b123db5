"""Each private name of a library that kernel-host relies on. A failure here names what an upgrade has moved."""

import inspect
import subprocess
import sys

from pydantic_settings import DotEnvSettingsSource
from semantic_kernel.contents import ChatHistory
from semantic_kernel.functions import kernel_function

from kernel_host.tools import semantic


def test_a_function_of_our_own_has_to_supply_just_these_two_methods():
    assert semantic.KernelFunction.__abstractmethods__ == {"_invoke_internal", "_invoke_internal_stream"}


async def test_a_function_can_run_inside_a_filter_without_passing_the_filters_again():
    kernel, passed = semantic.Kernel(), []
    function = semantic.KernelFunctionFromMethod(kernel_function(lambda: "done", name="work"))

    async def run_it_here(context, next):
        passed.append(context.function.name)
        await semantic.invoke_unfiltered(function, context)

    kernel.add_filter("function_invocation", run_it_here)
    assert str(await kernel.invoke(function)) == "done" and passed == ["work"]


def test_the_context_of_an_auto_invocation_filter_can_be_built():
    function = semantic.KernelFunctionFromMethod(kernel_function(lambda: 1, name="work"))
    context = semantic.auto_invocation_context(
        function=function, kernel=semantic.Kernel(), arguments=semantic.KernelArguments(), chat_history=ChatHistory()
    )
    assert context.function is function and not context.terminate


def test_the_decorators_parser_of_parameters_is_where_it_is_mended_for_python_3_14():
    parse = sys.modules["semantic_kernel.functions.kernel_function_decorator"]._parse_parameter
    assert len(inspect.signature(parse).parameters) == 3

    @kernel_function
    def find(limit: int | None = None): ...

    assert find.__kernel_function_parameters__[0]["is_required"] is False


def test_importing_semantic_kernel_reads_no_env_file_and_later_settings_do(tmp_path):
    assert callable(DotEnvSettingsSource._read_env_files)
    (tmp_path / ".env").write_bytes(b"\xff not text")
    (tmp_path / "later.env").write_text("SHADE=blue")
    program = """if True:
        import kernel_host.tools.semantic, pydantic_settings
        class Settings(pydantic_settings.BaseSettings):
            shade: str
        print(Settings(_env_file="later.env").shade)
    """
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("blue\n", "")
