from tests.extraction.samples import chat
from tests.support import commit, git, write


def test_tracked_dotfiles_get_no_automatic_memory(space, model, global_file, tmp_path):
    global_file.symlink_to(write(tmp_path / "dotfiles/GEMINI.md"))
    git(tmp_path / "dotfiles", "init", "-q")
    commit(tmp_path / "dotfiles")
    model.propose("I like tea")
    assert [m.scope for m in space.extract(chat("I like tea")).memories] == ["private"]
