"""Compares meanings by their vectors, which are saved since they are slow to make."""

import sqlite3
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from gemmamem.extras import needs
from gemmamem.places.project import Project
from gemmamem.recall.batches import batched
from gemmamem.recall.cache import VECTORS, folder, text_key
from gemmamem.recall.embedder import Embedder
from gemmamem.recall.model_files import from_hub, in_folder

with needs("semantic"):
    import numpy as np

_READ_AT_ONCE = 500
_SAVED_AT_ONCE = 64  # And the most that a hurried call embeds.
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
        for keys in batched(sorted(missing), _READ_AT_ONCE):
            places = ", ".join("?" * len(keys))
            query = f"SELECT text, vector FROM vectors WHERE model = ? AND text IN ({places})"
            yield {missing.pop(key): v for key, v in db.execute(query, (embedder.name, *keys))}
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
