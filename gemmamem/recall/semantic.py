"""Compares meanings with a small local model: all-MiniLM-L6-v2, in ONNX."""

import sqlite3
import sys
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from pathlib import Path

from gemmamem.errors import SettingsError
from gemmamem.extras import needs
from gemmamem.places.project import Project
from gemmamem.recall.cache import VECTORS, folder, text_key

with needs("semantic"):
    import numpy as np
    import onnxruntime
    from numpy.typing import NDArray
    from tokenizers import Tokenizer

HUB_MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = ("onnx/model.onnx", "tokenizer.json")
_LONGEST = 256  # Tokens; the model was trained on no more.
_BATCH = 32


class Embedder:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        onnxruntime.disable_telemetry_events()
        try:
            settings = Tokenizer.from_file(str(tokenizer))
            settings.padding = settings.truncation = None
            self._tokenizer = settings.compile()
            self._session = onnxruntime.InferenceSession(
                weights, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has a base class for its errors.
            raise SettingsError(
                f"The model in {tokenizer.parent} cannot be loaded: {error}"
            ) from None

    def embed(self, texts: list[str]) -> NDArray[np.float32]:
        """Return a vector of length one for each text: the mean over its tokens."""
        encoded = [list(self._tokenizer.encode(text).ids)[:_LONGEST] for text in texts]
        ids = np.zeros((len(texts), max(map(len, encoded))), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(encoded):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        sums = (self._session.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), np.float32)


@cache
def _embedder(location: str, download: bool) -> Embedder:
    if location:
        base = Path(location).expanduser()
        weights = base / _FILES[0] if (base / _FILES[0]).exists() else base / "model.onnx"
        return Embedder(weights, base / _FILES[1])
    with needs("semantic"):
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(name: str) -> Path:
        if isinstance(cached := try_to_load_from_cache(HUB_MODEL, name), str):
            return Path(cached)
        try:
            return Path(hf_hub_download(HUB_MODEL, name, local_files_only=not download))
        except Exception as error:
            raise SettingsError(
                f"{HUB_MODEL} cannot be downloaded ({type(error).__name__}). Try again, or set "
                "semantic_model to a folder that holds model.onnx and tokenizer.json."
            ) from error

    return Embedder(*map(fetch, _FILES))


def similarities(
    project: Project, query: str, texts: Mapping[int, str], *, hurried: bool = False
) -> dict[int, float]:
    """Return the cosine between the query and each text.

    A `hurried` call downloads nothing, embeds only a few new texts, and leaves out the rest.
    """
    if not texts:
        return {}
    name = project.settings.semantic_model
    embedder = _embedder(name, not hurried)
    project.home.prepare_data()
    path = folder(project.home) / VECTORS
    path.parent.mkdir(exist_ok=True)
    try:
        vectors = _vectors(path, embedder, name, set(texts.values()), hurried)
    except sqlite3.Error:
        path.unlink(missing_ok=True)
        vectors = _vectors(":memory:", embedder, name, set(texts.values()), hurried)
    rows = [row for row, text in texts.items() if text in vectors]
    matrix = np.frombuffer(b"".join(vectors[texts[row]] for row in rows), np.float32)
    asked = embedder.embed([query[:5000].encode(errors="replace").decode()])[0]
    return dict(zip(rows, (matrix.reshape(len(rows), -1) @ asked).tolist(), strict=True))


def _vectors(
    path: Path | str, embedder: Embedder, name: str, texts: set[str], hurried: bool
) -> dict[str, bytes]:
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS vectors (text, model, vector, UNIQUE (text, model))")
        query = "SELECT vector FROM vectors WHERE text = ? AND model = ?"
        found = {t: row[0] for t in texts for row in db.execute(query, (text_key(t), name))}
        missing = sorted(texts - found.keys(), key=len)[: 2 * _BATCH if hurried else None]
        batches = [missing[start : start + _BATCH] for start in range(0, len(missing), _BATCH)]
        if len(batches) > 2 and sys.stderr.isatty():
            from tqdm import tqdm

            batches = tqdm(batches, "Indexing memories", unit_scale=_BATCH, unit="", leave=False)
        for batch in batches:
            new = {text: v.tobytes() for text, v in zip(batch, embedder.embed(batch), strict=True)}
            with db:
                rows = [(text_key(text), name, vector) for text, vector in new.items()]
                db.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)
            found |= new
    return found
