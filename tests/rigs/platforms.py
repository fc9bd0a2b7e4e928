"""Leaves out, on Windows, the tests that need git, POSIX, or a library that Wine cannot load.

A test shows most such needs by what it does: it starts git or a shell, imports a POSIX module, or
calls a POSIX function. The markers `git` and `posix` are for the rest.
"""

import inspect
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from gemmamem.disk import git
from tests.support import PROGRAM, WINDOWS

PROGRAMS = ("git", "sh", "bash")
MODULES = ("fcntl", "pty", "pwd", "resource", "termios")
#: These use pydantic or other Rust code, which needs a system library that Wine 8 lacks.
LIBRARIES = ("fastapi", "mcp", "openai", "pydantic", "starlette", "uvicorn")
#: Wine reports success for a symlink, and makes none.
FUNCTIONS = ("fork", "mkfifo", "symlink", "chown", "geteuid", "killpg")


def pytest_collection_modifyitems(config, items):
    markers = ("git", "posix") if WINDOWS else ("windows",)
    unfit = [item for item in items if any(map(item.get_closest_marker, markers))]
    config.hook.pytest_deselected(items=unfit)
    items[:] = [item for item in items if item not in unfit]


def needs(what):
    def skip(*arguments, **options):
        pytest.skip(f"needs {what}")

    return skip


if WINDOWS:

    class AbsentModules:
        """Skips a test, or its whole module, at the import of a module that is not to be had."""

        @staticmethod
        def find_spec(name, path, target=None):
            if name in LIBRARIES:
                pytest.skip(f"needs {name}", allow_module_level=True)
            if name in MODULES:
                frame = inspect.currentframe().f_back
                while frame.f_globals["__name__"].startswith(("importlib", "_frozen")):
                    frame = frame.f_back
                if frame.f_globals["__name__"].startswith("tests."):
                    pytest.skip("needs POSIX", allow_module_level=True)

    def pytest_configure():
        sys.meta_path.insert(0, AbsentModules)

    def pytest_sessionfinish(session):
        """A fault in this module could skip every test, which must not count as success."""
        reporter = session.config.pluginmanager.get_plugin("terminalreporter")
        if reporter and reporter.stats.get("skipped") and not reporter.stats.get("passed"):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.fixture(autouse=True)
    def skip_at_git_or_posix(request, tmp_path, monkeypatch):
        """`tmp_path` must come first, since making it tries a symlink."""
        if "model" in request.fixturenames:
            pytest.skip("needs openai")
        start, invoke = subprocess.Popen.__init__, CliRunner.invoke

        def invoke_unless_for_git(self, command, args, *rest, **options):
            if list(args[:2]) == ["install", "git"]:
                pytest.skip("needs git")
            return invoke(self, command, args, *rest, **options)

        def start_unless_absent(self, args, *rest, **options):
            if not isinstance(args, str) and Path(args[0]).name in PROGRAMS:
                pytest.skip(f"needs {Path(args[0]).name}")
            if list(args[:2]) in ([PROGRAM, "serve"], [PROGRAM, "mcp"]):
                pytest.skip("needs pydantic")
            start(self, args, *rest, **options)

        monkeypatch.setattr(subprocess.Popen, "__init__", start_unless_absent)
        monkeypatch.setattr(git, "command", needs("git"))
        monkeypatch.setattr(CliRunner, "invoke", invoke_unless_for_git)
        for name in FUNCTIONS:
            monkeypatch.setattr(os, name, needs("POSIX"), raising=False)
