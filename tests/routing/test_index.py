import re
import shutil
from pathlib import Path

import pytest

from kernel_host import ConfigError, Router
from kernel_host.routing.rank.model_files import DEFAULT_MODEL, DEFAULT_REVISION, model_folder
from kernel_host.routing.settings import IndexSettings
from tests.routing.catalogue import ROTA, TOOLS, made

FEW = TOOLS[:4]
TEXT = "low severity alerts"


def test_a_warm_start_embeds_nothing_and_a_change_only_its_tool(tmp_path):
    cold, warm = Router.open(FEW, tmp_path), Router.open(FEW, tmp_path)
    assert (cold.embedded > 20, warm.embedded) == (True, 0)
    assert warm.decide(TEXT) == cold.decide(TEXT) == Router.from_tools(FEW).decide(TEXT)
    assert Router.open([*FEW, ROTA], tmp_path).embedded == Router.from_tools([ROTA]).embedded


def test_a_removed_tool_is_never_picked(tmp_path):
    Router.open(FEW, tmp_path)
    rest = Router.open([FEW[0], *FEW[2:]], tmp_path)
    assert rest.embedded == 0 and "recent_alerts" not in dict(rest.decide(TEXT).candidates)
    assert rest.decide("trains from Lima to Oslo").action == "run"


@pytest.mark.parametrize("name", ["examples.faiss", "examples.json"])
@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:-9] + b"x" + data[-8:]]
)
def test_a_damaged_index_is_rebuilt(tmp_path, name, damage):
    whole = Router.open(FEW, tmp_path)
    path = tmp_path / "cache" / name
    path.write_bytes(damage(path.read_bytes()))
    rebuilt = Router.open(FEW, tmp_path)
    assert rebuilt.embedded == whole.embedded and rebuilt.decide(TEXT) == whole.decide(TEXT)
    assert Router.open(FEW, tmp_path).embedded == 0


def test_options_are_remembered_and_an_unfitted_encoder_confirms_every_call(tmp_path):
    folder = shutil.copytree(model_folder(DEFAULT_MODEL), tmp_path / "model")
    assert Router.from_tools(FEW, model=str(folder)).calibrated
    other = shutil.copytree(folder, tmp_path / "other")
    with (other / "onnx" / "model_quantized.onnx").open("ab") as weights:
        weights.write(b"\x32\x01x")  # one more protobuf field, a doc string, makes it another file
    chosen = Router.open(FEW, tmp_path / "index", model=str(other), examples=1)
    again = Router.open(FEW, tmp_path / "index")
    assert (again.model, again.example_count) == (str(other), chosen.example_count)
    assert again.example_count < Router.from_tools(FEW).example_count
    assert (again.calibrated, again.decide(TEXT).action) == (False, "confirm")


def test_the_index_of_version_1_opens_and_keeps_its_settings(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "v1" / "index", tmp_path / "index")
    two = [one for one in TOOLS if one["name"] in ("delete_draft", "get_badge")]
    opened = Router.open(two, folder)
    assert (opened.save_error, opened.calibrated) == (None, True)
    assert made(opened.decide("get badge B-123")) == ("get_badge", {"badge_id": "B-123"})
    assert opened.decide("get badge B-123") == Router.from_tools(two, examples=30).decide("get badge B-123")
    assert Router.open(two, folder).embedded == 0
    assert IndexSettings.load(folder) == IndexSettings(DEFAULT_MODEL, 30)


def test_the_default_model_is_the_pinned_revision_even_if_a_newer_one_is_cached(tmp_path, monkeypatch):
    cached = tmp_path / f"models--{DEFAULT_MODEL.replace('/', '--')}"
    for revision in (DEFAULT_REVISION, "newer"):
        (cached / "snapshots" / revision / "onnx").mkdir(parents=True)
        for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
            (cached / "snapshots" / revision / name).touch()
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text("newer")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    assert model_folder(DEFAULT_MODEL) == cached / "snapshots" / DEFAULT_REVISION


def test_a_download_asks_for_the_pinned_revision(tmp_path, monkeypatch):
    asked = []

    def download(model, name, revision):
        asked.append((model, name, revision))
        return tmp_path / name

    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda url: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert model_folder(DEFAULT_MODEL) == tmp_path
    assert asked == [
        (DEFAULT_MODEL, name, DEFAULT_REVISION) for name in ("tokenizer.json", "onnx/model_quantized.onnx")
    ]
    assert re.fullmatch("[0-9a-f]{40}", DEFAULT_REVISION), "a branch or tag can move"


def test_a_folder_without_a_model_says_what_it_needs(tmp_path):
    with pytest.raises(ConfigError, match=r"tokenizer\.json"):
        Router.from_tools(FEW, model=str(tmp_path))
