import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest

from gemmamem import FileError, RefusedError, Workspace
from gemmamem.disk import writing
from tests.support import PROGRAM, TOKEN, commit, files_below, git, read, section, texts, write


def test_with_no_option_a_fact_goes_to_the_global_file(cli, repo, global_file):
    result = cli("add", "--category", "Side Project", "--pin", "Likes", " tea")
    stamp = r"<!-- \d{4}-\d\d-\d\d \d\d:\d\d #side-project pinned -->"
    assert re.fullmatch(section(f"Likes tea {stamp}"), read(global_file))
    assert re.fullmatch(r"Saved \w{8} to ~/.gemini/GEMINI.md\n", result.stdout)


def test_json_has_one_line_for_each_fact_of_the_input(cli, repo, global_file):
    out = cli("add", "--json", "-", input="\ufeffUse tabs\r\n\r\nuse  TABS.\r\n").stdout
    first, second = map(json.loads, out.splitlines())
    assert (first["status"], second["status"]) == ("added", "duplicate")
    assert list(first) == ["status", "memory", "evicted", "similar"]
    assert first["memory"] | {"id": "", "created": ""} == {
        "id": "",
        "text": "Use tabs",
        "category": None,
        "created": "",
        "source": "explicit",
        "pinned": False,
        "archived": False,
        "scope": "global",
        "file": str(global_file),
        "line": 2,
    }


def test_a_sentence_may_start_with_a_dash_but_a_mistyped_option_is_no_fact(cli, space):
    cli("add", "--force is banned")
    cli("add", "--scpoe", "project", "x", code=2)
    cli("add", "--scope", "project", "--for", ".", "x", code=2)
    assert texts(space.memories()) == ["--force is banned"]


def test_routing_options_pick_the_file(space, repo):
    api = write(repo / "api/GEMINI.md")
    (repo / "api/src").mkdir()
    (repo / "web").mkdir()
    assert space.add("a", for_="api/src/new.py").memory.file == api
    assert space.add("b", for_="web").memory.file == repo / "GEMINI.md"
    assert space.add("c", for_="web", create=True).memory.file == repo / "web/GEMINI.md"
    assert space.add("d", target=api).memory.scope == "directory"
    assert Workspace(repo / "api/src").add("e", scope="nearest").memory.file == api
    assert Workspace(repo / "api").add("f", scope="project").memory.file == repo / "GEMINI.md"
    with pytest.raises(RefusedError, match="outside the project"):
        space.add("g", for_="..")


@pytest.mark.parametrize(
    ("target", "rule"),
    [
        ("GEMINI.md", "absolute"),
        ("{}/api/../GEMINI.md", "'..'"),
        ("{}/README.md", "named GEMINI.md"),
        ("{}/api/GEMINI.md", "existing"),
    ],
)
def test_a_bad_target_is_refused_with_its_rule(cli, repo, tmp_path, target, rule):
    for name in ("GEMINI.md", "README.md", "api/x"):
        write(repo / name)
    before = files_below(tmp_path)
    message = cli("add", "--target", target.format(repo), "x", code=1).stderr
    assert rule in message and "--for" in message
    assert files_below(tmp_path) == before


def test_the_missing_global_file_is_a_valid_target(space, global_file):
    assert space.add("x", target=global_file).memory.scope == "global"


def test_worktrees_share_a_private_file_that_gemini_cli_will_adopt(space, repo, home, tmp_path):
    write(repo / "a")
    commit(repo)
    git(repo, "worktree", "add", "-q", tmp_path / "linked")
    write(home / ".gemini/tmp/my-caf-s-shop/.project_root", "/another")
    file = Workspace(tmp_path / "linked").add("mine", scope="private").memory.file
    assert file == home / ".gemini/tmp/my-caf-s-shop-1/memory/MEMORY.md"
    assert read(file.parent.parent / ".project_root") == str(repo)
    write(file, "# Index\n- by the CLI\n" + read(file))
    assert texts(space.memories()) == ["by the CLI", "mine"]


def test_a_dry_run_shows_a_diff_and_creates_nothing(cli, repo, home):
    assert "\n+- x <!--" in cli("add", "--dry-run", "--scope", "private", "x").stdout
    assert not (home / ".gemini").exists()


def test_a_credential_is_refused_unechoed_unless_allowed(cli, repo, global_file):
    result = cli("add", "-", input=f"fine\nkey {TOKEN}\n", code=1)
    assert "GitHub token" in result.stderr and TOKEN not in result.output
    assert not global_file.exists()
    cli("add", "--allow-secret", f"key {TOKEN}")
    assert read(global_file).endswith(" allowed -->\n")


def test_a_write_keeps_the_symlink_and_the_mode(space, global_file, tmp_path):
    real = write(tmp_path / "dotfiles/gemini.md", section("a"))
    real.chmod(0o640)
    global_file.parent.mkdir()
    global_file.symlink_to(real)
    space.add("b")
    assert global_file.is_symlink() and "- b" in read(real)
    assert real.stat().st_mode & 0o777 == 0o640
    assert os.listdir(real.parent) == ["gemini.md"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.chmod(0o444), "read-only"),
        (lambda path: path.write_bytes(b"a\ncaf\xe9\n"), "GEMINI.md:2 is not UTF-8"),
        (lambda path: os.link(path, path.with_name("twin")), "hard links"),
        (lambda path: os.truncate(path, 17 << 20), "16 MiB"),
    ],
)
def test_a_file_that_cannot_be_written_safely_is_left_alone(space, global_file, spoil, cause):
    spoil(write(global_file, section("a")))
    before = global_file.read_bytes()
    with pytest.raises(FileError, match=cause):
        space.add("b")
    assert global_file.read_bytes() == before


def test_an_edit_made_during_a_write_is_kept(space, global_file, monkeypatch):
    write(global_file, section("a"))
    replace = writing.replace

    def after_an_edit(*arguments):
        monkeypatch.setattr(writing, "replace", replace)
        write(global_file, section("a", "by hand"))
        return replace(*arguments)

    monkeypatch.setattr(writing, "replace", after_an_edit)
    assert space.add("b").memory.line == 4
    assert texts(space.memories()) == ["a", "by hand", "b"]


def adder(prefix, count):
    code = f"import gemmamem\nfor n in range({count}): gemmamem.Workspace().add(f'{prefix} {{n}}')"
    return subprocess.Popen([sys.executable, "-c", code])


def test_eight_processes_lose_nothing(space):
    assert [process.wait() for process in [adder(f"p{n}", 25) for n in range(8)]] == [0] * 8
    assert set(texts(space.memories())) == {f"p{p} {n}" for p in range(8) for n in range(25)}


def test_a_killed_writer_leaves_a_whole_file_and_no_lock(space, global_file):
    write(global_file, "# Mine\n\n" + section("first"))
    for turn in range(6):
        process = adder(f"k{turn}", 400)
        while f"k{turn} 0" not in read(global_file):
            assert process.poll() is None
        time.sleep(0.003 * turn)
        process.send_signal(signal.SIGKILL)
        process.wait()
        assert re.fullmatch(
            r"# Mine\n\n.*\n- first\n(- \w+ \d+ <!-- .{16} -->\n)+", read(global_file)
        )
        subprocess.run([PROGRAM, "add", f"after {turn}"], check=True, capture_output=True)
        assert os.listdir(global_file.parent) == ["GEMINI.md"]


@pytest.mark.parametrize(
    "words",
    [
        "add Run pip with --user flag set",
        "add --scope project Run pytest with --json flag",
        "edit abcd Deploy with --keep flag",
        "recall the --all flag",
    ],
)
def test_an_option_inside_the_text_is_refused(cli, repo, home, words):
    assert "put -- before" in cli(*words.split(), code=2).stderr
    assert not (home / ".gemini").exists() and not (repo / "GEMINI.md").exists()


def test_options_may_stand_around_the_text(cli, space):
    cli(*"add --category a a b --pin".split())
    cli(*"add --pin -- Run pytest with --json -- x".split())
    assert [m.text for m in space.memories()] == ["a b", "Run pytest with --json -- x"]


def test_a_folder_that_does_not_exist_is_named(space, warnings):
    space.add("a", for_="new.py")
    assert not warnings
    space.add("b", for_="pakages/web/x.ts")
    assert "no folder pakages/web" in warnings[0]


def test_in_a_batch_only_the_later_fact_names_the_similar_one(space):
    first, second = space.add_many(["Deploys go out on Fridays", "Deploys go out on Mondays"])
    assert (first.similar, second.similar) == ([], [first.memory])
