"""The commands' names, options and help. What each one does is in `commands/`, which loads only when it runs."""

import os
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer
from typer import Argument, Context, Option
from typer.core import TyperArgument, TyperCommand

if TYPE_CHECKING:
    from kernel_host.cli.session import Session

PROGRAM = "kernel-host"

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,  # rich alone would take longer to load than all the rest of --help
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

Folder = Annotated[str | None, Option("--dir", metavar="FOLDER", help="The workspace. Naming it is consent to run it.")]
Debug = Annotated[bool, Option("--debug", help="Show tracebacks and the libraries' logs.")]
Json = Annotated[bool, Option("--json", help="Print JSON on stdout, and nothing else there.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Run calls that need confirmation without asking.")]


class _Command(TyperCommand):
    """Shows arguments as their metavars are written; each command's help says what they mean."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(str(param.metavar) for param in self.params if isinstance(param, TyperArgument))]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"{PROGRAM} {version(PROGRAM)}")
        raise typer.Exit


@app.callback()
def kernel_host(
    folder: Folder = None,
    debug: Debug = False,
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Run tools from plain requests: locally when that is safe, through a chat model when it is not.

    \b
    Examples:
      kernel-host chat
      kernel-host ask "what time is it in Tokyo"
      kernel-host add time -- uvx mcp-server-time

    The workspace is --dir or KERNEL_HOST_DIR; else the current folder, if it has a tools.json; else your own.
    OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_CHAT_MODEL_ID name the chat model, which is optional.
    """


@app.command(cls=_Command)
def chat(ctx: Context, as_json: Json = False, yes: Yes = False, folder: Folder = None, debug: Debug = False) -> None:
    """Converse with your tools.

    In the chat, /help lists its commands, Ctrl-C cancels the turn and Ctrl-D leaves. Without a terminal, each line of
    stdin is one request, and a call that needs confirmation is declined unless --yes is given.

    \b
    Examples:
      kernel-host chat
      kernel-host chat --json < requests.txt
    """
    from kernel_host.cli.commands.chat import chat

    _run(ctx, chat)


@app.command(cls=_Command)
def ask(
    ctx: Context,
    text: Annotated[list[str], Argument(metavar="TEXT", hidden=True)],
    as_json: Json = False,
    yes: Yes = False,
    folder: Folder = None,
    debug: Debug = False,
) -> None:
    """Answer one request.

    With - for TEXT, the request is read from stdin. Only the reply goes to stdout. Exits with 0 if the turn succeeded,
    1 if not, and 2 for wrong usage or config.

    \b
    Examples:
      kernel-host ask "what is 15% of 80"
      kernel-host ask --json "what time is it in Lima"
      kernel-host ask - < request.txt
    """
    from kernel_host.cli.commands.once import ask

    _run(ctx, lambda session: ask(session, text))


@app.command(cls=_Command)
def call(
    ctx: Context,
    tool: Annotated[str, Argument(metavar="TOOL", hidden=True)],
    pairs: Annotated[list[str] | None, Argument(metavar="[NAME=VALUE]...", hidden=True)] = None,
    as_json: Json = False,
    yes: Yes = False,
    folder: Folder = None,
    debug: Debug = False,
) -> None:
    """Run one tool directly.

    TOOL is source.tool, or the bare name if that is unique. Each value takes the type that the tool's schema gives it.
    For a list, repeat the name or write JSON; for an object, write JSON. "kernel-host tools TOOL" shows the arguments.

    \b
    Examples:
      kernel-host call calculate expression="2 ** 10"
      kernel-host call git.git_add files=a.py files=b.py --yes
    """
    from kernel_host.cli.commands.once import call

    _run(ctx, lambda session: call(session, tool, pairs or []))


@app.command(cls=_Command)
def route(
    ctx: Context,
    text: Annotated[list[str], Argument(metavar="TEXT", hidden=True)],
    as_json: Json = False,
    folder: Folder = None,
    debug: Debug = False,
) -> None:
    """Show what a request would do and why; run nothing.

    Prints the decision, the words that filled each argument or the word that stopped a local call, the vote and the
    nearest examples. With - for TEXT, the request is read from stdin. A request for several calls shows each; with
    --json, the later ones are under "then".

    \b
    Examples:
      kernel-host route "convert 3pm from Oslo to Lima"
      kernel-host route --json "don't tell me the time"
    """
    from kernel_host.cli.commands.once import route

    _run(ctx, lambda session: route(session, text))


@app.command(cls=_Command)
def tools(
    ctx: Context,
    name: Annotated[str | None, Argument(metavar="[NAME]", hidden=True)] = None,
    as_json: Json = False,
    folder: Folder = None,
    debug: Debug = False,
) -> None:
    """List the tools and the health of their sources.

    Starts each server to check it. Given the NAME of a source or a tool, shows its descriptions and arguments.

    \b
    Examples:
      kernel-host tools
      kernel-host tools weather
      kernel-host tools --json
    """
    from kernel_host.cli.commands.tools import tools

    _run(ctx, lambda session: tools(session, name))


@app.command(cls=_Command)
def index(
    ctx: Context,
    examples: Annotated[
        int | None, Option(metavar="N", min=1, help="The most examples to generate for a tool; at first 200.")
    ] = None,
    model: Annotated[
        str | None,
        Option("--model", metavar="MODEL", help="An ONNX sentence encoder: a Hugging Face name or a folder."),
    ] = None,
    offline: Annotated[bool, Option("--offline", help="Do not have the chat model write examples.")] = False,
    folder: Folder = None,
    debug: Debug = False,
) -> None:
    """Rebuild the index, with examples from the chat model.

    The index keeps itself up to date, so this is never required. With a chat model configured, this has it write
    examples for each tool that has fewer than 24, which lets many more requests run locally. Later rebuilds
    remember --examples and --model.

    \b
    Examples:
      kernel-host index
      kernel-host index --offline --examples 100
    """
    from kernel_host.cli.commands.index import index

    _run(ctx, lambda session: index(session, examples=examples, model=model, offline=offline))


@app.command("eval", cls=_Command)
def evaluate(
    ctx: Context,
    suite: Annotated[str, Argument(metavar="SUITE", hidden=True)],
    learn: Annotated[bool, Option("--learn", help="Learn from each escalation, and score the last third.")] = False,
    as_json: Json = False,
    folder: Folder = None,
    debug: Debug = False,
) -> None:
    """Measure the router on labelled requests.

    SUITE is a file of cases for the workspace's tools, one JSON object a line with "text", "tool" and "arguments"; or a
    folder with cases.jsonl and its own tools in catalogue.json. No tool runs, and nothing learned here is kept.

    \b
    Examples:
      kernel-host eval cases.jsonl
      kernel-host eval suites/support --learn --json
    """
    from kernel_host.cli.commands.evaluate import evaluate

    _run(ctx, lambda session: evaluate(session, suite, learn=learn))


@app.command(cls=_Command)
def init(
    ctx: Context,
    target: Annotated[str | None, Argument(metavar="[FOLDER]", hidden=True)] = None,
    folder: Folder = None,
    debug: Debug = False,
) -> None:
    """Start a workspace.

    Writes tools.json and a sample plugin into FOLDER, by default the current one. No file is overwritten.

    \b
    Examples:
      kernel-host init
      kernel-host init my-tools
    """
    from kernel_host.cli.commands.setup import init

    _run(ctx, lambda session: init(session, target))


@app.command(cls=_Command)
def add(
    ctx: Context,
    name: Annotated[str, Argument(metavar="NAME", hidden=True)],
    target: Annotated[list[str], Argument(metavar="(URL | -- COMMAND...)", hidden=True)],
    env: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="A variable for the command.")] = None,
    header: Annotated[list[str] | None, Option(metavar="'NAME: VALUE'", help="A header for the URL.")] = None,
    folder: Folder = None,
    debug: Debug = False,
) -> None:
    """Check an MCP server and add it to tools.json.

    Write a secret as '${VARIABLE}', in single quotes, to keep it out of the file.

    \b
    Examples:
      kernel-host add time -- uvx mcp-server-time
      kernel-host add docs https://example.com/mcp --header 'Authorization: Bearer ${DOCS_TOKEN}'
    """
    from kernel_host.cli.commands.setup import add

    _run(ctx, lambda session: add(session, name, target, env=env or [], headers=header or []))


@app.command(cls=_Command)
def login(
    ctx: Context,
    name: Annotated[str, Argument(metavar="NAME", hidden=True)],
    folder: Folder = None,
    debug: Debug = False,
) -> None:
    """Sign in to a server, in your browser.

    \b
    Example:
      kernel-host login docs
    """
    from kernel_host.cli.commands.setup import login

    _run(ctx, lambda session: login(session, name))


@app.command(cls=_Command)
def learned(
    ctx: Context,
    forget: Annotated[list[str] | None, Option(metavar="TEXT", help="Forget what this request taught.")] = None,
    forget_all: Annotated[bool, Option("--forget-all", help="Forget everything learned here.")] = False,
    as_json: Json = False,
    folder: Folder = None,
    debug: Debug = False,
) -> None:
    """List or forget what the router has learned.

    \b
    Examples:
      kernel-host learned
      kernel-host learned --forget "who is on call for payments"
    """
    from kernel_host.cli.commands.learned import learned

    _run(ctx, lambda session: learned(session, forget=forget or [], forget_all=forget_all))


@app.command(cls=_Command)
def mcp(ctx: Context, folder: Folder = None, debug: Debug = False) -> None:
    """Be an MCP server for all your tools, on stdin and stdout.

    An MCP client starts this command. It sees three tools: one searches yours, one calls those that only read, and one
    calls the others. Sources marked "private" are left out.

    \b
    Example, as the command in a client's settings:
      kernel-host mcp --dir /path/to/workspace
    """
    from kernel_host.cli.commands.mcp import mcp

    _run(ctx, mcp)


@app.command(cls=_Command)
def serve(
    ctx: Context,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option("--port", metavar="PORT", min=0, max=65535, help="0 takes any free one.")] = 8765,
    answer: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Callers' tools that may be answered locally, once earned.")
    ] = None,
    max_wrong: Annotated[
        float, Option(metavar="PERCENT", help="How many of 100 local answers may differ from the model's.")
    ] = 1.0,
    database: Annotated[str | None, Option(metavar="URL", help="PostgreSQL, shared by replicas. Else SQLite.")] = None,
    tls_cert: Annotated[str | None, Option(metavar="FILE", help="Serve HTTPS with this PEM certificate.")] = None,
    tls_key: Annotated[str | None, Option(metavar="FILE", help="The certificate's private key.")] = None,
    allow_host: Annotated[list[str] | None, Option(metavar="NAME", help="A further name for this server.")] = None,
    allow_origin: Annotated[list[str] | None, Option(metavar="URL", help="A site whose pages may call it.")] = None,
    folder: Folder = None,
    debug: Debug = False,
) -> None:
    """Serve OpenAI's API in front of your provider.

    Point an app's base URL at it. It passes requests on, learns from the model's tool calls, and shows what it could
    have saved. With --answer it gives those calls itself, once its record supports --max-wrong. It also serves the
    workspace's tools: as the model "kernel-host", over MCP, and on a page.

    KERNEL_HOST_KEYS=alice=KEY,bob=KEY names who may call. Without it, the first start makes a key and prints it.

    \b
    Examples:
      kernel-host serve
      kernel-host serve --answer 'get_*' --max-wrong 2
    """
    from kernel_host.cli.commands.serve import serve, tls_of
    from kernel_host.serve.settings import Settings

    async def command(session: "Session") -> int:
        sites = tuple(allow_host or ()), tuple(allow_origin or ())
        settings = Settings(host, port, tuple(answer or ()), max_wrong, database, tls_of(tls_cert, tls_key), *sites)
        return await serve(session, settings)

    _run(ctx, command)


@app.command(cls=_Command)
def word_manifest(
    ctx: Context,
    url: Annotated[str, Argument(metavar="URL", hidden=True)],
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="An .xml manifest, or a .zip package for Microsoft 365.")
    ] = "kernel-host-word.xml",
    folder: Folder = None,
    debug: Debug = False,
) -> None:
    """Write the file that adds the chat to Word.

    URL is the address at which Word's users reach a running kernel-host serve. The file holds no key.

    \b
    Examples:
      kernel-host word-manifest https://tools.example.com:8765
      kernel-host word-manifest https://tools.example.com:8765 --output kernel-host.zip
    """
    from kernel_host.cli.commands.word import word_manifest

    _run(ctx, lambda session: word_manifest(session, url, output))


def _run(ctx: Context, command: Callable[["Session"], Coroutine[Any, Any, int]]) -> NoReturn:
    """Read the options that commands share. `--dir` and `--debug` may also stand before the command."""
    from kernel_host.cli.session import Session

    own, before = ctx.params, ctx.find_root().params
    session = Session(
        folder=own["folder"] or before["folder"],
        debug=own["debug"] or before["debug"] or os.environ.get("KERNEL_HOST_DEBUG", "") not in ("", "0"),
        as_json=own.get("as_json", False),
        yes=own.get("yes", False),
    )
    session.process.exit(session.run(command))
