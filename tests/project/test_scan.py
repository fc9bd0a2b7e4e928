import os
import shutil

import pytest

from tests.project.samples import names
from tests.support import git, write


@pytest.mark.parametrize("in_git", [True, False])
def test_the_tree_leaves_out_ignored_folders_and_nested_repositories(space, repo, in_git):
    write(".gitignore", "build/\n!\nfoo\\\n[z-a]\nlocal/GEMINI.md\nkeep/*\n!keep/in/\n")
    write("a/.gitignore", "\ufeffout\r\n")
    write(".geminiignore", "vendor/\n")
    kept = ["GEMINI.md", "a/GEMINI.md", "a/b/GEMINI.md", "a-b/GEMINI.md", "keep/in/GEMINI.md"]
    kept += ["local/GEMINI.md"]
    left = ["build", "a/out", "vendor/x", "nested", "keep/out", "dir/GEMINI.md/x/.git"]
    for path in [*kept, "NOTGEMINI.md", *(f"{folder}/GEMINI.md" for folder in left)]:
        write(path, "text")
    git(repo / "nested", "init", "-q")
    if in_git:
        git(repo, "add", "-f", "build", write("gone/GEMINI.md"))
        os.remove("gone/GEMINI.md")
    else:
        shutil.rmtree(".git")
    assert names(space, all=True) == kept
