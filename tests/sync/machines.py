"""Several homes, each with its own clone of one project, and a bare repository between them."""

import os
from contextlib import contextmanager

from gemmamem import Workspace
from tests.support import commit, git, read, texts, write


class Machine:
    """Every method of `Workspace` is run in this machine's home."""

    def __init__(self, folder, remote, origin="git@example.com:team/shop.git"):
        self.home, self.project, self.remote = folder / "home", folder / "shop", str(remote)
        self.file = self.home / ".gemini/GEMINI.md"
        self.warnings = []
        self.clone(self.project, origin)

    @staticmethod
    def clone(folder, origin):
        write(folder / "x")
        git(folder, "init", "-q")
        git(folder, "remote", "add", "origin", origin)

    @contextmanager
    def here(self):
        os.environ["GEMINI_CLI_HOME"] = str(self.home)
        try:
            yield Workspace(self.project, on_warning=self.warnings.append)
        finally:
            del os.environ["GEMINI_CLI_HOME"]

    def __getattr__(self, name):
        def call(*arguments, **options):
            with self.here() as space:
                return getattr(space, name)(*arguments, **options)

        return call

    def sync(self, **options):
        with self.here() as space:
            return space.sync(self.remote, **options)

    def facts(self, **options):
        return texts(self.memories(**options))

    def everything(self):
        return sorted((m.text, m.scope, m.archived) for m in self.all())

    def all(self):
        return self.memories() + self.memories(archived=True)

    @property
    def text(self):
        return read(self.file)


def settle(*machines):
    for machine in (*machines, *machines):
        assert not machine.sync().held_back


def tamper(remote, edit):
    git(remote.parent, "clone", "-q", remote, "work")
    edit(work := remote.parent / "work")
    commit(work)
    git(work, "push", "-q")
