import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from gemmamem import Workspace
from gemmamem.cli.main import main
from tests.rigs.mock_http import Model, serving
from tests.support import PROJECT, WINDOWS, git, write

pytest_plugins = ["tests.rigs.platforms"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20 if WINDOWS else 200,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the real home, git configuration or settings."""
    path = tmp_path.resolve() / "home"
    write(
        path / ".gitconfig",
        "[user]\nname = T\nemail = t@example.com\n[init]\ndefaultBranch = main\n",
    )
    for name in list(os.environ):
        if name.startswith(
            (
                "GEMINI_",
                "GEMMAMEM_",
                "GIT_",
                "XDG_",
                "CLAUDE",
                "CODEX",
                "QWEN",
                "COPILOT",
                "NO_COLOR",
            )
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(PROJECT / "build" / "models"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(path))
    for name, folder in (("APPDATA", "Roaming"), ("LOCALAPPDATA", "Local")):
        monkeypatch.setenv(name, str(path / "AppData" / folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.chdir(tmp_path)
    return path


@pytest.fixture
def global_file(home):
    return home / ".gemini" / "GEMINI.md"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """The current folder: a repository whose path needs quoting everywhere.

    The Windows tests have no git, so there it is a plain folder.
    """
    path = tmp_path.resolve() / ("my café's shop" if WINDOWS else 'my café\'s "shop"')
    path.mkdir()
    if not WINDOWS:
        git(path, "init", "-q")
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def space(repo, warnings):
    return Workspace(repo, on_warning=warnings.append)


@pytest.fixture
def cli():
    """Run a command in this process, and check its exit code."""

    def invoke(*arguments, code=0, input=None):
        before = os.getcwd()
        try:
            result = CliRunner().invoke(
                main, list(map(str, arguments)), input, catch_exceptions=False
            )
        finally:
            os.chdir(before)
        assert result.exit_code == code, result.output
        return result

    return invoke


@pytest.fixture
def model(home):
    mock = Model()
    with serving(mock) as url:
        mock.settings = f'ai_url = "{url}/v1"\nai_model = "mock"\nai_timeout = 1\n'
        write(home / ".gemini/gemmamem.toml", mock.settings)
        yield mock
