"""Finds the files of the embedding model: in the user's folder, the hub's cache, or on the hub."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.errors import SettingsError
from gemmamem.extras import needs

HUB_MODEL = "Xenova/all-MiniLM-L6-v2"
_SMALL, _FULL, _TOKENIZER = "onnx/model_quantized.onnx", "onnx/model.onnx", "tokenizer.json"
#: Where the hub's client last found the files; importing it costs more than loading them.
_NOTE = "model-1.json"


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path

    def identity(self) -> str:
        """It changes when either file is replaced."""
        with self.loading():
            states = [(str(path.resolve()), path.stat()) for path in self]
        return ascii([(path, state.st_size, state.st_mtime_ns) for path, state in states])

    @contextmanager
    def loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Neither library has a base class for its errors.
            folder = self.tokenizer.parent
            raise SettingsError(f"The model in {folder} cannot be loaded: {error}") from None


def in_folder(folder: Path) -> ModelFiles:
    names = (_FULL, "model.onnx", _SMALL, "model_quantized.onnx")
    weights = next((name for name in names if (folder / name).exists()), "model.onnx")
    return ModelFiles(folder / weights, folder / _TOKENIZER)


def from_hub(cache: Path, *, download: bool) -> ModelFiles:
    """Whoever has the full model already keeps it, and needs no connection."""
    with suppress(OSError, ValueError, TypeError):
        noted = ModelFiles(*map(Path, json.loads((cache / _NOTE).read_bytes())))
        if all(path.is_file() for path in noted):
            return noted
    if not _downloaded(_SMALL) and (full := _downloaded(_FULL)):
        return ModelFiles(full, _fetch(_TOKENIZER, download))
    files = ModelFiles(_fetch(_SMALL, download), _fetch(_TOKENIZER, download))
    with suppress(OSError):
        (cache / _NOTE).write_bytes(json.dumps([str(path.absolute()) for path in files]).encode())
    return files


def _downloaded(name: str) -> Path | None:
    with needs("semantic"):
        from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(HUB_MODEL, name)
    return Path(found) if isinstance(found, str) else None


def _fetch(name: str, download: bool) -> Path:
    if path := _downloaded(name):
        return path
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(HUB_MODEL, name, local_files_only=not download))
    except Exception as error:
        raise SettingsError(
            f"{HUB_MODEL} cannot be downloaded ({type(error).__name__}). Try again, or set "
            "semantic_model to a folder that holds model.onnx and tokenizer.json."
        ) from error
