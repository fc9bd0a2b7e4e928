"""Compares meanings by vectors from a small local model, all-MiniLM-L6-v2 in ONNX."""

import sqlite3
import sys
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.disk import json_state
from gemmamem.errors import FileError, SettingsError
from gemmamem.extras import needs
from gemmamem.project.project import Project
from gemmamem.recall.cache import VECTORS, folder, text_key
from gemmamem.recall.index import batched

with needs("semantic"):
    import numpy as np
    from numpy.typing import NDArray
    from tokenizers import Tokenizer

HUB_MODEL = "Xenova/all-MiniLM-L6-v2"
_SMALL, _FULL, _TOKENIZER = "onnx/model_quantized.onnx", "onnx/model.onnx", "tokenizer.json"
#: Where the hub's client last found the files; importing it costs more than loading them.
_LOCATION_FILE = "model-1.json"
_MOST_TOKENS = 256  # Tokens; the model was trained on no more.
_READ_AT_ONCE = 500
_SAVED_AT_ONCE = 64  # And the most that a hurried call embeds.


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path

    def identity(self) -> str:
        """Return a text that changes when either file is replaced."""
        with self.loading():
            states = [(str(path.resolve()), path.stat()) for path in self]
        return ascii([(path, state.st_size, state.st_mtime_ns) for path, state in states])

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Turn any error in the block into one that says the model cannot be loaded."""
        try:
            yield
        except Exception as error:  # Neither library has a base class for its errors.
            folder = self.tokenizer.parent
            raise SettingsError(f"The model in {folder} cannot be loaded: {error}") from None


class Embedder:
    def __init__(self, files: ModelFiles, identity: str) -> None:
        #: What its vectors are saved under, so that they never meet another model's.
        self.name = text_key(identity)
        self._files, self._is_tuned = files, False
        with files.loading():
            settings = Tokenizer.from_file(str(files.tokenizer))
            settings.padding = settings.truncation = None
        with ThreadPoolExecutor(1) as beside:  # Each takes about a tenth of a second.
            compiling = beside.submit(settings.compile)
            self._session = _session(files, tuned=False)
        with files.loading():
            self._tokenizer = compiling.result()

    def tune(self) -> None:
        """Optimise the model, which takes 0.05 s and makes each `embed` a third quicker."""
        if not self._is_tuned:
            self._session, self._is_tuned = _session(self._files, tuned=True), True

    def embed(self, text: str) -> NDArray[np.float32]:
        """Return a vector of length one: the mean over the text's tokens.

        It takes one text: in a batch, a quantized model lets each text alter the others' vectors.
        """
        ids = np.array([list(self._tokenizer.encode(text).ids)[:_MOST_TOKENS]], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        total = self._session.run(None, inputs)[0][0].sum(axis=0)
        return np.asarray(total / np.linalg.norm(total), np.float32)


def similarities(
    project: Project, query: str, texts: Mapping[int, str], *, hurried: bool = False
) -> dict[int, float]:
    """Return the cosine between the query and each text.

    A `hurried` call downloads nothing, embeds only a few new texts, and leaves out the rest.
    """
    if not texts:
        return {}
    project.home.prepare_data()
    cache = folder(project.home)
    cache.mkdir(exist_ok=True)
    if location := project.settings.semantic_model:
        files = _in_folder(Path(location).expanduser())
    else:
        files = from_hub(cache, download=not hurried)
    embedder = _embedder(files, files.identity())
    asked = embedder.embed(query[:5000].encode(errors="replace").decode())

    def cosines(path: Path | str) -> dict[str, float]:
        found: dict[str, float] = {}
        for some in _vectors(path, embedder, texts.values(), hurried):
            matrix = np.frombuffer(b"".join(some.values()), np.float32).reshape(-1, len(asked))
            found.update(zip(some, (matrix @ asked).tolist(), strict=True))
        return found

    try:
        by_text = cosines(cache / VECTORS)
    except sqlite3.Error:
        (cache / VECTORS).unlink(missing_ok=True)
        by_text = cosines(":memory:")
    return {row: by_text[text] for row, text in texts.items() if text in by_text}


def from_hub(cache: Path, *, download: bool) -> ModelFiles:
    """Return the model's files from Hugging Face, fetching them if need be and `download` is set.

    A full model that is already there is used in place of the small one, which saves a download.
    """
    noted = json_state.read_or_none(
        cache / _LOCATION_FILE, lambda paths: ModelFiles(*map(Path, paths))
    )
    if noted and all(path.is_file() for path in noted):
        return noted
    if not _downloaded(_SMALL) and (full := _downloaded(_FULL)):
        return ModelFiles(full, _fetch(_TOKENIZER, download))
    files = ModelFiles(_fetch(_SMALL, download), _fetch(_TOKENIZER, download))
    with suppress(FileError):
        json_state.lock_and_write(cache / _LOCATION_FILE, [str(path.absolute()) for path in files])
    return files


def _in_folder(folder: Path) -> ModelFiles:
    names = (_FULL, "model.onnx", _SMALL, "model_quantized.onnx")
    weights = next((name for name in names if (folder / name).exists()), "model.onnx")
    return ModelFiles(folder / weights, folder / _TOKENIZER)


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


def _session(files: ModelFiles, *, tuned: bool) -> Any:
    with needs("semantic"):
        import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # One short text is too little work to share out.
    if not tuned:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
    with files.loading():
        return onnxruntime.InferenceSession(
            files.weights, options, providers=["CPUExecutionProvider"]
        )


_embedder = lru_cache(maxsize=2)(Embedder)


def _vectors(
    path: Path | str, embedder: Embedder, texts: Iterable[str], hurried: bool
) -> Iterator[dict[str, bytes]]:
    """Yield the texts' vectors a few at a time, so that they are never all in memory."""
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS vectors (text, model, vector, UNIQUE (text, model))")
        missing = {text_key(text): text for text in texts}
        for keys in batched(sorted(missing), _READ_AT_ONCE):
            places = ", ".join("?" * len(keys))
            query = f"SELECT text, vector FROM vectors WHERE model = ? AND text IN ({places})"
            yield {
                missing.pop(key): vector
                for key, vector in db.execute(query, (embedder.name, *keys))
            }
        batches = list(batched(sorted(missing.values(), key=len), _SAVED_AT_ONCE))
        if hurried:
            batches = batches[:1]
        if len(batches) > 1:
            embedder.tune()
        if len(batches) > 1 and sys.stderr.isatty():
            from tqdm import tqdm

            batches = tqdm(
                batches, "Indexing memories", unit_scale=_SAVED_AT_ONCE, unit="", leave=False
            )
        for batch in batches:
            new = {text: embedder.embed(text).tobytes() for text in batch}
            with db:
                rows = [(text_key(text), embedder.name, vector) for text, vector in new.items()]
                db.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)
            yield new
