"""Compares meanings with a small local model: all-MiniLM-L6-v2, in ONNX."""

import sqlite3
import sys
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from gemmamem.extras import needs
from gemmamem.places.project import Project
from gemmamem.recall.cache import VECTORS, folder, text_key
from gemmamem.recall.model_files import ModelFiles, from_hub, in_folder

with needs("semantic"):
    import numpy as np
    import onnxruntime
    from numpy.typing import NDArray
    from tokenizers import Tokenizer

_LONGEST = 256  # Tokens; the model was trained on no more.
_READ_AT_ONCE = 500
_SAVED_AT_ONCE = 64  # And the most that a hurried call embeds.
T = TypeVar("T")


class Embedder:
    def __init__(self, files: ModelFiles, identity: str) -> None:
        #: What its vectors are saved under, so that they never meet another model's.
        self.name = text_key(identity)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # One short text is too little work to share out.
        try:
            settings = Tokenizer.from_file(str(files.tokenizer))
            settings.padding = settings.truncation = None
            with ThreadPoolExecutor(1) as beside:  # Each takes about a tenth of a second.
                compiling = beside.submit(settings.compile)
                self._session = onnxruntime.InferenceSession(
                    files.weights, options, providers=["CPUExecutionProvider"]
                )
            self._tokenizer = compiling.result()
        except Exception as error:  # Neither library has a base class for its errors.
            raise files.unusable(error) from None

    def embed(self, text: str) -> NDArray[np.float32]:
        """Return a vector of length one: the mean over the text's tokens.

        It takes no batch, in which a quantized model lets each text sway the others' vectors.
        """
        ids = np.array([list(self._tokenizer.encode(text).ids)[:_LONGEST]], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        total = self._session.run(None, inputs)[0][0].sum(axis=0)
        return np.asarray(total / np.linalg.norm(total), np.float32)


_embedder = lru_cache(maxsize=2)(Embedder)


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
        files = in_folder(Path(location).expanduser())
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


def _vectors(
    path: Path | str, embedder: Embedder, texts: Iterable[str], hurried: bool
) -> Iterator[dict[str, bytes]]:
    """Yield the texts' vectors a few at a time, so that they are never all in memory."""
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS vectors (text, model, vector, UNIQUE (text, model))")
        missing = {text_key(text): text for text in texts}
        for keys in _batches(sorted(missing), _READ_AT_ONCE):
            places = ", ".join("?" * len(keys))
            query = f"SELECT text, vector FROM vectors WHERE model = ? AND text IN ({places})"
            yield {missing.pop(key): v for key, v in db.execute(query, (embedder.name, *keys))}
        batches = _batches(sorted(missing.values(), key=len), _SAVED_AT_ONCE)
        if hurried:
            batches = batches[:1]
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


def _batches(items: list[T], size: int) -> list[list[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
