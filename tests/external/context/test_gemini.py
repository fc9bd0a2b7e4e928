import json
import os
import random

from gemmamem import Workspace
from tests.rigs.gemini_rig import Rig
from tests.support import PROJECT, run, write

FOLDERS = ["Api", "api", "b c", "é", "z", "GEMINI", "😀", "～"]
PROSE = [
    "# Title",
    "- a <!-- 2026-01-01 10:00 -->",
    "",
    "  ",
    "me@host",
    "`a @b`",
    "日本語",
    "\\@x",
]
PROSE += ["```\n@in/code\n```", "\u3000", "\x1f", "@1 @_"]


def random_text(rng, folder, library):
    """Return prose with imports of the files in `library`, which may form cycles."""
    lines = rng.choices(PROSE, k=rng.randrange(5))
    for target in rng.choices(library, k=rng.randrange(3)):
        spelled = rng.choice(["./", "./", ""]) + os.path.relpath(target, folder)
        lines.insert(rng.randint(0, len(lines)), rng.choice(["@{}", "see @{} too"]).format(spelled))
    ending = rng.choice(["\n", "\r\n"])
    return rng.choice(["", "", "\ufeff"]) + ending.join(lines) + rng.choice(["", ending])


def random_tree(rng, base):
    home, root = base / "home", base / "project"
    names = rng.choice([[], [], ["AGENTS.md"], ["B.md", "A.md"]])
    write(home / ".gemini/settings.json", json.dumps({"context": {"fileName": names}}))
    folders = [root]
    for name in rng.choices(FOLDERS, k=rng.randrange(4)):
        folders.append(folders[-1] / name)
    folders[-1].mkdir(parents=True)
    in_git = rng.random() < 0.8
    if in_git:
        write(root / ".git/HEAD")
    write(home / ".gemini/tmp/slug/.project_root", str(rng.choice(folders)))
    private = home / ".gemini/tmp/slug/memory"
    for folder in [home / ".gemini", private, root / ".gemini", *folders]:
        shelf = root if in_git and folder in folders else folder
        library = [shelf / "docs" / f"{n}.md" for n in range(rng.choice([1, 3, 7]))]
        for path in library:
            write(path, random_text(rng, path.parent, library))
        for name in ["GEMINI.md", *names, *["MEMORY.md"] * (folder == private)]:
            if rng.random() < 0.7:
                write(folder / name, random_text(rng, folder, library))
    return {"home": str(home), "cwd": str(rng.choice(folders)), "fileNames": names, "private": True}


def test_the_gemini_format_is_the_loaders_own_text(node_modules, tmp_path, monkeypatch):
    queries = [random_tree(random.Random(seed), tmp_path / str(seed)) for seed in range(300)]
    ours = []
    for query in queries:
        monkeypatch.setenv("GEMINI_CLI_HOME", query["home"])
        ours.append(Workspace(query["cwd"]).context(format="gemini"))
    script = PROJECT / "tests/rigs/gemini_context.mjs"
    batch = "".join(json.dumps(query) + "\n" for query in queries)
    answers = run("node", script, "--modules", node_modules, "--batch", input=batch).stdout
    for mine, answer in zip(ours, answers.split("\n")[:-1], strict=True):
        assert mine == json.loads(answer)["context"]
    assert sum("Imported from" in text for text in ours) > 200


def test_saved_facts_reach_the_model_as_text(node_modules, tmp_path, monkeypatch):
    with Rig(node_modules, tmp_path / "rig") as rig:
        monkeypatch.setenv("GEMINI_CLI_HOME", str(rig.home))
        Workspace(rig.project).add("Use @types/node 20")
        Workspace(rig.project).add("A private fact", scope="private")
        request = rig.run("hi").requests[0]
    seen = request.system + "".join(request.texts)
    assert "@types/node 20" in seen and "A private fact" in seen
    assert "Import failed" not in seen
