import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from gemmamem import SettingsError
from gemmamem.agents.hook import respond
from gemmamem.recall.semantic import from_hub
from tests.support import PROJECT, read, texts, write

FACTS = ["Has a golden retriever named Biscuit", "Deploys go out on Fridays"]


@pytest.fixture
def copy_model(space, tmp_path, monkeypatch):
    """Saves the facts, turns `semantic` on, and gives a way to put the model into a folder."""
    space.add_many(FACTS, on_demand=True)
    monkeypatch.setenv("GEMMAMEM_SEMANTIC", "1")
    files = from_hub(tmp_path, download=True)

    def copy(folder, name):
        (folder / name).parent.mkdir(parents=True)
        shutil.copy(files.weights, folder / name)
        shutil.copy(files.tokenizer, folder / "tokenizer.json")

    return copy


def test_a_paraphrase_is_found_and_a_deleted_memory_leaves_no_vector(space, home, monkeypatch):
    space.add_many(FACTS, on_demand=True)
    archive = home / ".gemini/GEMINI.archive.md"
    write(archive, read(archive).replace("-->\n", "-->\n\nIts name is Rex.\n\n", 1))
    assert space.recall("what kind of dog") == []
    monkeypatch.setenv("GEMMAMEM_SEMANTIC", "1")
    found = space.recall("what kind of dog")
    assert texts(found) == FACTS[:1]
    space.delete(found[0].id)
    with closing(sqlite3.connect(home / ".gemini/gemmamem/cache/vectors.sqlite")) as db:
        assert db.execute("SELECT count(*) FROM vectors").fetchone() == (1,)


@pytest.mark.parametrize(
    ("fact", "related", "unrelated"),
    [
        ("Her puppy is a labrador", "What breed is her dog?", "Why is the sky blue?"),
        (
            "Rechnungen dürfen nach dem Versand nicht mehr geändert werden",
            "Wie storniere ich eine Rechnung?",
            "Warum werden die Änderungen nach dem Speichern nicht mehr angezeigt?",
        ),
        ("Платежи повторяются не больше трёх раз", "Добавь повтор платежа", "Продолжай дальше"),
    ],
    ids=["en", "de", "ru"],
)
def test_the_hook_takes_no_shared_language_for_a_shared_meaning(
    space, repo, monkeypatch, fact, related, unrelated
):
    monkeypatch.setenv("GEMMAMEM_SEMANTIC", "1")
    space.add(fact, on_demand=True)
    space.recall("download the model")
    event = {"hook_event_name": "BeforeAgent", "cwd": repo}
    assert fact in respond("gemini", event | {"prompt": related})
    assert not respond("gemini", event | {"prompt": unrelated})


@pytest.mark.parametrize("name", ["model.onnx", "onnx/model.onnx", "onnx/model_quantized.onnx"])
def test_a_folder_stands_in_for_the_hub(space, copy_model, tmp_path, monkeypatch, name):
    monkeypatch.setenv("GEMMAMEM_SEMANTIC_MODEL", str(tmp_path / "model"))
    with pytest.raises(SettingsError, match="cannot be loaded"):
        space.recall("what kind of dog")
    copy_model(tmp_path / "model", name)
    assert texts(space.recall("what kind of dog")) == FACTS[:1]


def test_a_model_replaced_in_its_folder_gets_new_vectors(space, copy_model, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_SEMANTIC_MODEL", str(tmp_path / "model"))
    copy_model(tmp_path / "model", "model.onnx")
    assert texts(space.recall("what kind of dog")) == FACTS[:1]
    path = tmp_path / "model" / "tokenizer.json"
    tokenizer = json.loads(path.read_bytes())
    ids = tokenizer["model"]["vocab"]
    for one, other in [("retrieve", "pizza"), ("golden", "cheese"), ("##r", "pasta")]:
        ids[one], ids[other] = ids[other], ids[one]
    path.write_text(json.dumps(tokenizer))
    assert space.recall("what kind of dog") == []


@pytest.mark.parametrize("name", ["onnx/model.onnx", "onnx/model_quantized.onnx"])
def test_either_model_in_the_hubs_cache_works_offline_even_once_moved(copy_model, tmp_path, name):
    model = tmp_path / "hub" / "models--Xenova--all-MiniLM-L6-v2"
    copy_model(model / "snapshots" / ("0" * 40), name)
    (model / "refs").mkdir()
    (model / "refs" / "main").write_text("0" * 40)

    def recall(hub):
        offline = {"HF_HUB_CACHE": str(hub), "HF_HUB_OFFLINE": "1", "PYTHONPATH": str(PROJECT)}
        command = [sys.executable, "-m", "gemmamem", "recall", "what kind of dog"]
        return subprocess.check_output(command, env=os.environ | offline, text=True)

    assert FACTS[0] in recall(tmp_path / "hub")
    assert FACTS[0] in recall((tmp_path / "hub").rename(tmp_path / "moved"))
