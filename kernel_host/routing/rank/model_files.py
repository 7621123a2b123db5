"""Find an encoder's files. A model that is on disk is found without any network request."""

import os
from pathlib import Path

from kernel_host.errors import ConfigError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
"""The constants were fitted to the int8 weights of this revision."""
MODEL_VARIABLE = "KERNEL_HOST_MODEL_DIR"
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"


def model_folder(model: str) -> Path:
    """The folder of a path or of a Hugging Face name. Raises `ConfigError` if the model cannot be had."""
    if model == DEFAULT_MODEL:
        model = os.environ.get(MODEL_VARIABLE) or model
    folder = Path(model).expanduser()
    if folder.is_dir() or folder.is_absolute():
        return folder
    names, revision = (WEIGHTS[:1], DEFAULT_REVISION) if model == DEFAULT_MODEL else (WEIGHTS, None)
    return _downloaded(model, names, revision) or _download(model, names, revision)


def weights_in(folder: Path, names: tuple[str, ...] = WEIGHTS) -> Path | None:
    found = (folder / name for name in names if (folder / name).is_file())
    return next(found, None) if (folder / TOKENIZER).is_file() else None


def _downloaded(model: str, names: tuple[str, ...], revision: str | None) -> Path | None:
    """Look in the documented layout of Hugging Face's cache: importing its client costs more than a whole turn."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    cached = (
        Path(os.environ.get("HF_HUB_CACHE") or Path(home, "hub")).expanduser() / f"models--{model.replace('/', '--')}"
    )
    try:
        folder = cached / "snapshots" / (revision or (cached / "refs" / "main").read_text("utf-8").strip())
    except OSError:
        return None
    return folder if weights_in(folder, names) else None


def _download(model: str, names: tuple[str, ...], revision: str | None) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        # This fails at once when offline, where a download retries.
        get_hf_file_metadata(hf_hub_url(model, TOKENIZER, revision=revision))
        folder = Path(hf_hub_download(model, TOKENIZER, revision=revision)).parent
        for name in names:
            try:
                hf_hub_download(model, name, revision=revision)
                break
            except RemoteEntryNotFoundError:
                continue
    except Exception as error:  # the client passes on its HTTP library's errors as well as its own
        raise ConfigError(
            f"The encoder {model} is not on this machine and could not be downloaded ({type(error).__name__}). "
            f"Copy {TOKENIZER} and {WEIGHTS[0]} from huggingface.co/{model} into a folder, then set "
            f"{MODEL_VARIABLE} to that folder, or run `kernel-host index --model FOLDER`."
        ) from error
    return folder
