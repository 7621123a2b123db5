"""The cases that the constants are fitted to: the suites in a folder, and model-written ones under `data/`."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from kernel_host.evaluation import Suite, load_cases, load_suite
from kernel_host.evaluation.suite import Json

DATA = Path(__file__).with_name("data")
FEW_EXAMPLES = 3
OUTSIDE = {
    "snips": (0.6, 0.5),
    "clinc150": (0.3, 2.5),
    "toole": (0.06, 1.5),
    "sgd": (0.1, 1),
    "sgd-followups": (0.3, 1.6),
}
OUTSIDE |= dict.fromkeys(("bfcl", "bfcl-live", "bfcl-parallel"), (0.2, 3))
"""The weight and the caution of each suite that other people wrote."""
EVERYDAY, SERVERS = (0.55, 0.8), (1.0, 1.45)
"""The caution for the reference servers and for all others, with their examples and without."""


@dataclass(frozen=True)
class Source:
    name: str
    family: str
    """Sources that share tools or cases are left out together."""
    suite: Suite
    weight: float = 1.0
    """What one of its cases counts for, so that no large suite outweighs the rest."""
    learns: bool = False
    caution: float = 1.0
    """How many times a wrong call counts. It lets one cut keep each kind of suite within its own limit of them."""


def sources(shared: Path) -> Iterator[Source]:
    everyday = load_suite(shared / "everyday-taught")
    yield from _variants("everyday", "everyday", everyday, EVERYDAY)
    for folder in sorted(DATA.glob("everyday-*")):
        suite = _cases_in(folder, everyday.tools)
        yield from _variants(folder.name, "everyday", suite, EVERYDAY, examples_as_cases=False)
    for name in ("followups", "several"):
        yield Source(name, "everyday", load_suite(shared / name))
    real = {tool["name"]: tool for tool in json.loads((shared / "mcp-catalog/catalogue.json").read_bytes())}
    for folder in sorted(DATA.glob("servers-*")):
        taught = map(json.loads, (folder / "tools.jsonl").read_text("utf-8").splitlines())
        suite = _cases_in(folder, [real[tool["name"]] | tool for tool in taught])
        yield from _variants(folder.name, folder.name, suite, SERVERS)
        for chats in (DATA / folder.name.replace("servers", kind) for kind in ("followups", "several")):
            if chats.is_dir():
                yield Source(chats.name, folder.name, replace(suite, cases=load_cases(chats / "cases.jsonl")))
    for folder in sorted(DATA.glob("business-*")):
        suite = load_suite(folder)
        yield Source(folder.name, folder.name, suite, 1.7, caution=1.5)
        yield Source(f"{folder.name}-bare", folder.name, _with_examples(suite, 0), 0.4)
    for folder in sorted((shared / "traps").iterdir()):
        yield Source(f"traps/{folder.name}", "traps", load_suite(folder), 2.0)
    for code in ("de", "fr", "it", "es"):
        yield Source(f"native-{code}", "native", load_suite(shared / f"native-{code}"), 1.5, caution=0.6)
        for folder in sorted(DATA.glob(f"native-*-{code}")):
            yield Source(folder.name, folder.name.removesuffix(f"-{code}"), load_suite(folder), 1.5, caution=0.6)
    for code in ("de", "fr"):
        yield Source(f"home-{code}", "home", replace(load_suite(shared / f"home-{code}"), exact=False), 0.6)
    yield Source("snips-stream", "snips", load_suite(shared / "snips-stream"), 0.3, learns=True, caution=1.15)
    for name, (weight, caution) in OUTSIDE.items():
        suite = replace(load_suite(shared / name), exact=False)
        yield Source(name, name.partition("-")[0], suite, weight, caution=caution)


def _cases_in(folder: Path, tools: list[Json]) -> Suite:
    now = json.loads((folder / "settings.json").read_bytes())["now"]
    return Suite(tools, load_cases(folder / "cases.jsonl"), now=datetime.fromisoformat(now))


def _variants(
    name: str, family: str, taught: Suite, caution: tuple[float, float], *, examples_as_cases: bool = True
) -> Iterator[Source]:
    """A suite with all, a few and none of its examples. The examples that are left out serve as more cases."""
    yield Source(f"{name}-taught", family, taught, 2.5, caution=caution[0])
    yield Source(name, family, _with_examples(taught, 0), 1.5, caution=caution[1])
    yield Source(f"{name}-few", family, _with_examples(taught, FEW_EXAMPLES), 0.4)
    if examples_as_cases:
        cases = [case for tool in taught.tools for case in _as_cases(tool)]
        yield Source(f"{name}-examples", family, replace(_with_examples(taught, 0), cases=cases), 0.1)


def _with_examples(suite: Suite, count: int) -> Suite:
    def cut(tool: Json) -> Json:
        examples = tool.get("examples") or []
        return {
            **tool,
            "examples": random.Random(tool["name"]).sample(examples, min(count, len(examples))),
            "counterexamples": [],
        }

    return replace(suite, tools=[cut(tool) for tool in suite.tools])


def _as_cases(tool: Json) -> Iterator[Json]:
    for example in tool["examples"]:
        arguments = example.get("arguments") or {}
        missing = [name for name in tool["inputSchema"].get("required") or () if name not in arguments]
        accepted = {name: [value, "UTC"] if value == "Etc/UTC" else [value] for name, value in arguments.items()}
        yield {"text": example["text"], "tool": tool["name"], "arguments": accepted, "missing": missing}
