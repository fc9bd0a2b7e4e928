import json
import shutil
from pathlib import Path

import pytest

from gemmamem.disk import git as our_git
from gemmamem.markdown.markers import BEGIN, END
from gemmamem.project.project import Project
from gemmamem.tidying.project_tree import ProjectTree
from gemmamem.tidying.stale.finder import Missing, missing_names
from tests.support import commit, git, read, section, write

SAMPLE = {
    ".gitignore": "config/keys.json\n",
    "src/app.py": "",
    "src/tax_tables.py": "",
    "src/cart.ts": "export class CartService { cartTotal() {} }",
    "config/database.yml.example": "",
    "package.json": json.dumps({"scripts": {"build": "", "lint": ""}}),
    "packages/web/package.json": "\ufeff" + json.dumps({"scripts": {"dev": ""}}),
    "packages/web/.gitignore": "local.settings.json\n",
    "packages/web/api/users.ts": "",
    "Makefile": "include mk/more.mk\r\n-include .env\r\nVERBS = start \\\r\n stop\r\n"
    "BIN := shop\r\n"
    "test lint: $(BIN)\r\n\techo deploy: done\r\n$(BIN):\r\nimage-%:\r\n$(VERBS):\r\n# docs:\r\n",
    "mk/more.mk": "release:\n",
}


def lacks(*texts, folder="."):
    tree = ProjectTree(Project(Path.cwd(), pytest.fail))
    found = missing_names(tree, [(Path(folder).resolve(), text) for text in texts])
    return [" ".join(" ".join(one) for one in each) for each in found]


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.git
def test_ordinary_sentences_are_judged_as_labelled(repo, has_git):
    lines = read(Path(__file__).with_name("stale_sentences.txt")).splitlines()[1:]
    labels = {text.strip(): label.strip() for label, text in (line.split("|") for line in lines)}
    for path, content in SAMPLE.items():
        write(path, content)
    write("GEMINI.md", section(*labels))
    if not has_git:
        shutil.rmtree(".git")
    found = dict(zip(labels, lacks(*labels), strict=True))
    assert len(labels) >= 120
    assert {text: names for text, names in found.items() if names != labels[text]} == {}


def test_each_memory_gets_its_own_list_without_repeats(repo):
    tree = ProjectTree(Project(repo, pytest.fail))
    memories = [(repo, "Be brief"), (repo, "See src/a.py, src/a.py and `make go`")]
    assert missing_names(tree, memories) == [
        [],
        [Missing("path", "src/a.py"), Missing("target", "go")],
    ]


@pytest.mark.git
def test_git_lists_the_files_once_and_only_if_a_memory_calls_for_it(repo, monkeypatch):
    calls, real_git = [], our_git.git

    def counted(folder, command, *arguments, **options):
        calls.append(command)
        return real_git(folder, command, *arguments, **options)

    monkeypatch.setattr(our_git, "git", counted)
    write("src/app.py")
    assert lacks("Be brief", "See src/app.py") == ["", ""] and calls == []
    assert all(lacks("See src/a.py", "Run `make go`", "Run `npm run go`", "Call `do_it()`"))
    assert calls == ["ls-files", "rev-list", "check-ignore"]


def test_memory_files_and_their_copies_keep_no_symbol_alive(repo):
    memory = "Call `calc_vat()`"
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
    for name in ("GEMINI.md", "a/GEMINI.md", "GEMINI.archive.md", "AGENTS.md"):
        write(name, section(memory))
    write("CONTEXT.md", f"{BEGIN}\n{memory}\n{END}\n")
    write("src/a.py", "recalc_vat = calc_vat_rate")
    Path("CLAUDE.md").symlink_to("GEMINI.md")
    assert lacks(memory) == ["symbol calc_vat"]
    write("docs/notes.txt", b"\xff calc_vat")
    assert lacks(memory) == [""]


def test_installed_libraries_and_generated_code_name_symbols_but_old_builds_do_not(repo):
    write(".gitignore", "node_modules\n.venv\ndist\n*_pb2.py\n")
    write("node_modules/zod/dist/index.d.ts", "safeParse")
    write(".venv/lib/sklearn/split.py", "def train_test_split(): ...")
    write("api/order_pb2.py", "order_total = 1")
    write("dist/index.d.ts", "formatMoney")
    names = ("safeParse", "train_test_split", "order_total", "formatMoney")
    assert lacks(*(f"Use `{name}`" for name in names)) == ["", "", "", "symbol formatMoney"]


def test_a_tracked_file_that_was_deleted_is_missing(repo):
    write("a/src/tax.py")
    commit(repo)
    shutil.rmtree("a/src")
    assert lacks("See src/tax.py", "See src/") == ["path src/tax.py", "path src/"]


def test_what_a_sparse_checkout_leaves_out_is_not_missing(repo):
    write("web/a.py")
    write("api/tax.py", "def calc_vat(): ...")
    write("api/package.json", '{"scripts": {"go": ""}}')
    write("api/Makefile", "go:")
    commit(repo)
    git(repo, "sparse-checkout", "set", "web")
    assert not any(lacks("See api/tax.py", "Call `calc_vat`", "`npm run go`", "`make go`"))
    assert lacks("See api/gone.py") == ["path api/gone.py"]


def test_a_submodule_is_searched_if_it_is_there_and_trusted_if_not(repo, tmp_path):
    library = tmp_path / "engine"
    write(library / "core/tax.py", "def calc_vat(): ...")
    git(library, "init", "-q")
    commit(library)
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", library, "engine")
    commit(repo)
    memories = ("See engine/core/tax.py", "Call `calc_vat`", "See engine/gone.py", "See src/a.py")
    assert lacks(*memories) == ["", "", "path engine/gone.py", "path src/a.py"]
    git(repo, "submodule", "deinit", "engine")
    assert lacks(*memories) == ["", "", "", "path src/a.py"]


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": "include $(SDK)/rules.mk\n"},
        {"Makefile": "include ../shared.mk\n"},
        {"Makefile": "%:\n\techo\n"},
        {"Makefile": ".DEFAULT:\n\techo\n"},
        {"Makefile": "ALL = $(shell ls)\n$(ALL):\n"},
        {"Makefile": "define rule\n$(1)-web:\nendef\n"},
        {"Makefile": "APPS = a b\nship-$(APPS):\n"},
        {"Makefile": "include Makefile\nship-web::\n"},
        {"CMakeLists.txt": ""},
    ],
)
def test_a_target_that_make_may_find_is_not_missing(repo, files):
    for path, content in files.items():
        write(path, content)
    assert lacks("Run `make ship-web`") == [""]


@pytest.mark.parametrize("content", ["{", "[]", b"\xff"])
def test_no_script_is_missing_while_a_manifest_is_broken(repo, content):
    write("package.json", content)
    assert lacks("Run `npm run go`") == [""]


def test_paths_beyond_a_link_or_ignored_in_their_package_are_not_missing(repo, tmp_path):
    Path("src").symlink_to(tmp_path)
    write("web/.gitignore", "*.gen.ts\n")
    write("web/api/users.ts")
    assert lacks("See src/a.py", "See api/types.gen.ts") == ["", ""]
    assert lacks("See types.gen.ts", folder="web") == [""]


def test_the_home_is_no_project(home, monkeypatch):
    monkeypatch.chdir(home)
    assert lacks("See src/a.py and `make go`") == [""]


@pytest.mark.parametrize("step", ["deleted", "staged", "committed"])
def test_any_path_that_git_knows_to_be_gone_is_missing(repo, step):
    write("legacy/billing/tax.rb")
    write("legacy/config.yaml")
    commit(repo)
    shutil.rmtree("legacy")
    if step == "staged":
        git(repo, "add", "-A")
    elif step == "committed":
        commit(repo)
    assert lacks("See legacy/billing/tax.rb", "See `config.yaml`", "See `other.yaml`") == [
        "path legacy/billing/tax.rb",
        "path config.yaml",
        "",
    ]


def test_with_a_history_to_ask_a_path_that_was_never_there_is_not_missing(repo):
    for path in ("src/app.py", "src/auth/login.py", "src/cart.ts"):
        write(path)
    commit(repo)
    git(repo, "rm", "-rq", "src/auth", "src/cart.ts")
    for _ in range(10):
        git(repo, "commit", "--allow-empty", "-qm", "work")
    memories = ("See src/auth/", "Import `src/cart`", "A route in src/hello.py serves /hello")
    assert lacks(*memories) == ["path src/auth/", "path src/cart", ""]


def test_a_name_in_a_shared_heading_makes_no_memory_stale(repo):
    heading = "Trouble with src/boot.xml"
    assert lacks(f"{heading}: Restart", f"{heading}: See src/a.py") == ["", "path src/a.py"]
