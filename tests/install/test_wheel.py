"""The wheel as a user gets it. It is built from the source archive, and borrows this environment's dependencies."""

import ast
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.conftest import COMMAND

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
TOKYO = "what time is it in Tokyo"


def run(*command, cwd, **env):
    env = os.environ | {name: str(value) for name, value in env.items()}
    return subprocess.run(command, cwd=cwd, env=env, input="", capture_output=True, encoding="utf-8", timeout=300)


def must(*command, cwd, **env):
    done = run(*command, cwd=cwd, **env)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    must(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", folder, cwd=ROOT)
    shutil.unpack_archive(next(folder.glob("*.tar.gz")), folder / "source")
    must(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=next(folder.glob("source/*")))
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_package_and_the_licence(wheel):
    files = [path for path in (ROOT / "kernel_host").rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    metadata = {name for name in names if ".dist-info/" in name}
    assert names - metadata == {path.relative_to(ROOT).as_posix() for path in files}
    assert "kernel_host/py.typed" in names
    assert any(name.endswith("/LICENSE") for name in metadata)


def test_the_installed_command_answers_in_an_empty_folder_and_starts_a_workspace(wheel, tmp_path):
    venv, empty = tmp_path / "venv", tmp_path / "empty"
    empty.mkdir()
    must(sys.executable, "-m", "venv", "--without-pip", venv, cwd=empty)
    must(sys.executable, "-m", "uv", "pip", "install", "--python", venv, "--offline", "--no-deps", wheel, cwd=empty)
    paths = sysconfig.get_paths("venv", {"base": str(venv), "platbase": str(venv)})
    # A folder named in a .pth file has its own .pth files ignored, so the checkout stays out of reach.
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    python, program = (shutil.which(name, path=paths["scripts"]) for name in ("python", "kernel-host"))
    assert str(venv) in must(python, "-c", "import kernel_host; print(kernel_host.__file__)", cwd=empty)

    assert "Asia/Tokyo" in must(program, "ask", TOKYO, cwd=empty)
    assert not list(empty.iterdir())
    must(program, "init", cwd=empty)
    assert "of 20" in must(program, "ask", "roll a die with 20 sides", cwd=empty)


def test_without_a_network_or_a_model_the_error_names_a_way_that_works(tmp_path):
    from huggingface_hub import hf_hub_download

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        offline = {"HF_HUB_CACHE": tmp_path / "cache", "HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        failed = run(*COMMAND, "ask", TOKYO, cwd=tmp_path, **offline)
        assert failed.returncode == 2
        assert "KERNEL_HOST_MODEL_DIR" in failed.stderr
        assert "Traceback" not in failed.stderr

        folder = tmp_path / "model"
        folder.mkdir()
        for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
            assert name in failed.stderr
            shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", name), folder)
        assert "Asia/Tokyo" in must(*COMMAND, "ask", TOKYO, cwd=tmp_path, KERNEL_HOST_MODEL_DIR=folder, **offline)


def test_the_declared_dependencies_are_the_imported_ones():
    modules = set()
    for path in (ROOT / "kernel_host").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    owners = packages_distributions()
    imported = {canonicalize_name(owners[name][0]) for name in modules - sys.stdlib_module_names - {"kernel_host"}}
    required = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["postgres"]
    declared = {canonicalize_name(Requirement(line).name) for line in required}
    # pydantic pins the first, and zoneinfo and uvicorn load the others.
    assert imported - {"pydantic-core"} == declared - {"tzdata", "httptools"}


def test_the_lock_pins_every_requirement_within_its_range_and_names_no_registry():
    lock = (ROOT / "constraints.txt").read_text(encoding="utf-8")
    assert all(re.fullmatch(r"[a-z0-9-]+==[\w.]+( ; [^/]+)?", line) for line in lock.splitlines())
    for requirement in map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"]):
        pins = re.findall(rf"^{canonicalize_name(requirement.name)}==(\S+)", lock, re.MULTILINE)
        assert pins and all(pin in requirement.specifier for pin in pins), f"{requirement}: run make lock"
