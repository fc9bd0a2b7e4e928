"""Run a real coding agent headless on a scripted model, and return what the model was sent.

Each gets a bare environment, with telemetry and update checks off. Its proxy is the mock, which
forwards nothing. `make test-external` installs the versions in `hosts/package.json`.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.rigs import gemini_rig
from tests.rigs.mock_agent_api import AgentApi, Turn, strings
from tests.rigs.mock_http import serving
from tests.support import PROJECT, read, write

INSTALLED = PROJECT / "build" / "hosts"
#: Only a hung program should ever reach this.
PATIENCE = 300
#: So that the hooks run this checkout, even where the environment was made for another.
_OUR_CODE = {"PYTHONPATH": str(PROJECT)}


@dataclass(frozen=True)
class Launch:
    program: str
    arguments: list[str]
    environment: dict[str, str]


def _claude(home, url, prompt):
    return Launch(
        "claude",
        ["-p", prompt, "--allowedTools", "mcp__gemmamem__save_memory"],
        {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy-key",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # It would start without our tools after 5 seconds, which a busy machine can take.
            "MCP_CONNECT_TIMEOUT_MS": "60000",
        },
    )


def _codex(home, url, prompt):
    settings = [
        'model="mock"',
        'model_provider="mock"',
        f'model_providers.mock={{name="mock", base_url="{url}/v1", wire_api="responses"}}',
        "check_for_update_on_startup=false",
        "analytics.enabled=false",
        "features.plugins=false",
        "features.apps=false",
    ]
    options = [f"--config={setting}" for setting in settings]
    # The flag stands for the user's approval of our hooks, which has no headless form.
    return Launch("codex", ["exec", "--dangerously-bypass-hook-trust", *options, prompt], {})


def _qwen(home, url, prompt):
    settings = {
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
    }
    file = home / ".qwen" / "settings.json"
    installed = json.loads(read(file)) if file.exists() else {}
    write(file, json.dumps(gemini_rig.merged(installed, settings)))
    return Launch(
        "qwen",
        ["--auth-type", "openai", "--allowed-tools", "mcp__gemmamem__save_memory", "-p", prompt],
        {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "dummy-key", "OPENAI_MODEL": "mock"},
    )


def _copilot(home, url, prompt):
    return Launch(
        "copilot",
        ["-p", prompt, "--allow-all-tools"],
        {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "mock",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        },
    )


def _opencode(home, url, prompt):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy-key"},
        "models": {"mock": {}},
    }
    settings = {"model": "mock/mock", "provider": {"mock": provider}}
    return Launch(
        "opencode",
        ["run", prompt],
        {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "npm_config_offline": "true",  # It asks npm for the plugin types at each start.
        },
    )


_LAUNCHES = {
    "claude": _claude,
    "codex": _codex,
    "qwen": _qwen,
    "copilot": _copilot,
    "opencode": _opencode,
}
HOSTS = ("gemini", *_LAUNCHES)


def chat(host, prompt, calls=(), variables=None):
    """Give `host` one prompt, in the current folder and home. Return the turns, in order."""
    home = Path.home()
    if host == "gemini":
        return _gemini_chat(home, prompt, calls, variables or {})
    api = AgentApi(prompt, calls)
    with serving(api) as url, TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        launch = _LAUNCHES[host](home, url, prompt)
        program = INSTALLED / "node_modules" / ".bin" / launch.program
        assert program.exists(), f"{program} is missing. `make test-external` installs it."
        environment = _environment(home, url, scratch) | launch.environment | (variables or {})
        command = [str(program), *launch.arguments]
        status, _, stdout, stderr = gemini_rig.execute(command, Path.cwd(), environment, PATIENCE)
    assert status == 0 and api.turns, f"{host} ended with {status}:\n{stdout}\n{stderr}"
    return api.turns


def _environment(home, url, scratch):
    return _OUR_CODE | {
        "PATH": f"{INSTALLED / 'node' / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "TMPDIR": scratch,
        "XDG_CACHE_HOME": scratch,  # Copilot CLI unpacks over 200 MB there.
        "LANG": "C.UTF-8",
        "NO_COLOR": "1",
        "HTTP_PROXY": url,
        "HTTPS_PROXY": url,
        "NO_PROXY": "127.0.0.1",
    }


def _gemini_chat(home, prompt, calls, variables):
    replies = [gemini_rig.call(f"mcp_gemmamem_{call.tool}", **call.arguments) for call in calls]
    with gemini_rig.Rig(PROJECT / "tests" / "rigs" / "node_modules", home.parent) as rig:
        assert rig.home == home
        run = rig.run(prompt, replies, cwd=Path.cwd(), env=_OUR_CODE | variables, timeout=PATIENCE)
    assert run.returncode == 0 and run.requests, run.stdout + run.stderr
    return [
        Turn("\n".join(strings([request.system, request.contents])), request.tool_names)
        for request in run.requests
    ]
