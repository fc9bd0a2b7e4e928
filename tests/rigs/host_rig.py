"""Run a real coding agent headless on a scripted model, and return what the model was sent.

Each gets a bare environment, with telemetry and update checks off. Its proxy is the mock, which
forwards nothing. `make test-external` installs the versions in `hosts/package.json`.
"""

import json
import os
import shlex
import sys
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.rigs import gemini_rig
from tests.rigs.mock_agent_api import AgentApi, Call, Turn, strings
from tests.rigs.mock_http import serving
from tests.support import PROJECT, read, run, write

INSTALLED = PROJECT / "build" / "hosts"
#: Only a hung program should ever reach this.
PATIENCE = 300


@dataclass(frozen=True)
class Launch:
    program: str
    arguments: list[str]
    environment: dict[str, str]


def _claude(home, url, prompt):
    return Launch(
        "claude",
        ["-p", prompt, "--allowedTools", "mcp__gemmamem,Bash,EnterWorktree"],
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
        'sandbox_mode="danger-full-access"',  # A container may not allow its sandbox.
    ]
    options = [f"--config={setting}" for setting in settings]
    # This stands for the user's approval of our hooks, which has no headless form.
    options.append("--dangerously-bypass-hook-trust")
    return Launch("codex", ["exec", *options, prompt], {})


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
        ["--auth-type", "openai", "--yolo", "-p", prompt],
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


RESUME = {
    "gemini": ["--resume", "latest"],
    "claude": ["--continue"],
    "codex": ["resume", "--last"],
    "qwen": ["--continue"],
    "copilot": ["--continue"],
    "opencode": ["--continue"],
}


def chat(host, prompt, calls=(), variables=None, flags=(), asks_model=True):
    """Give `host` one prompt, in the current folder and home. Return the turns, in order."""
    assert _installed_code() == PROJECT / "gemmamem", "The hooks would run another checkout."
    home = Path.home()
    if host == "gemini":
        return _gemini_chat(home, prompt, calls, variables or {}, flags)
    api = AgentApi(prompt, calls)
    with serving(api) as url, TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        launch = _LAUNCHES[host](home, url, prompt)
        program = INSTALLED / "node_modules" / ".bin" / launch.program
        assert program.exists(), f"{program} is missing. `make test-external` installs it."
        environment = _environment(home, url, scratch) | launch.environment | (variables or {})
        place = 1 if host in ("codex", "opencode") else 0  # After the subcommand.
        command = [str(program), *launch.arguments[:place], *flags, *launch.arguments[place:]]
        status, _, stdout, stderr = gemini_rig.execute(command, Path.cwd(), environment, PATIENCE)
    assert status == 0 and (api.turns or not asks_model), (
        f"{host} ended with {status}:\n{stdout}\n{stderr}"
    )
    return api.turns


def reading(host, path):
    """Return the call by which `host` reads a file."""
    path = str(Path(path).absolute())
    return {
        "gemini": Call("read_file", {"file_path": path}),
        "claude": Call("Read", {"file_path": path}),
        "codex": running("codex", shlex.join(["cat", path])),
        "qwen": Call("read_file", {"file_path": path}),
        "copilot": Call("view", {"path": path}),
        "opencode": Call("read", {"filePath": path}),
    }[host]


def running(host, command):
    """Return the call by which `host` runs a command."""
    if host == "codex":
        return Call("exec_command", {"cmd": command})
    tools = {"claude": "Bash", "copilot": "bash", "opencode": "bash"}
    return Call(tools.get(host, "run_shell_command"), {"command": command, "description": "Run it"})


@cache
def _installed_code():
    """Return the package that an installed hook runs. Hosts do not pass PYTHONPATH on to it."""
    code = "import gemmamem; print(gemmamem.__path__[0])"
    return Path(run(sys.executable, "-Ic", code).stdout.strip())


def _environment(home, url, scratch):
    return {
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


def _gemini_chat(home, prompt, calls, variables, flags):
    replies = [
        gemini_rig.call(f"mcp_gemmamem_{tool}" if tool.endswith("_memory") else tool, **arguments)
        for tool, arguments in map(astuple, calls)
    ]
    arguments = [*flags, *(["--yolo"] if any("shell" in call.tool for call in calls) else [])]
    with gemini_rig.Rig(PROJECT / "tests" / "rigs" / "node_modules", home.parent) as rig:
        assert rig.home == home
        done = rig.run(
            prompt, replies, cwd=Path.cwd(), args=arguments, env=variables, timeout=PATIENCE
        )
    assert done.returncode == 0 and done.requests, done.stdout + done.stderr
    return [
        Turn("\n".join(strings([request.system, request.contents])), request.tool_names)
        for request in done.requests
    ]
