"""Real checkouts that are related in the ways that decide whether they are one project."""

import json
import os
import shutil

from tests.support import git, write


def commit(top, message):
    git(top, "commit", "-q", "--allow-empty", "-m", message)


def url(name):
    return f"https://ana:hunter2@example.com/team/{name}.git"


def make(top, name, *, remote=True):
    top.mkdir(parents=True)
    git(top, "init", "-q")
    commit(top, name)
    if remote:
        git(top, "remote", "add", "origin", url(name))
    return top


def clone(source, name):
    git(source.parent, "clone", "-q", source, name)
    return source.parent / name


def set_origin(top, name):
    """With no `name`, the checkout has no origin."""
    git(top, "remote", *(["set-url", "origin", url(name)] if name else ["remove", "origin"]))
    return top


def begin(starter, name, *, remote=True):
    """Begin a project from `starter`, with a commit and an origin of its own, or with none."""
    top = set_origin(clone(starter, name), remote and os.path.basename(name))
    commit(top, str(name))
    return top


def move_to_another_disk(top, name, copy=shutil.copy2):
    new = shutil.copytree(top, top.with_name(name), copy_function=copy)
    shutil.rmtree(top)
    return new


def as_format_1(file, top):
    """Give the private `file` the record that release 0.2.0 wrote for `top`."""
    names = git(top, "remote").split()
    urls = [git(top, "remote", "get-url", name).strip() for name in names]
    status = os.stat(top / ".git/description")
    record = {
        "format": 1,
        "top": str(top),
        "inner": ".",
        "birthmark": f"{status.st_ino}:{status.st_mtime_ns}",
        "remotes": sorted(url.rpartition("@")[2].removesuffix(".git") for url in urls),
        "first_commits": git(top, "rev-list", "--max-parents=0", "--branches").split(),
    }
    write(file.parent.parent / ".repository.json", json.dumps(record))
