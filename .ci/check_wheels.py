"""Fails unless the installs that lack a wheel are exactly those that we state.

Usage: check_wheels.py UV, in the project's folder.

pip takes a package's newest release even if it must compile it, whereas `--only-binary` falls back
on an older one and so hides that. Each install is therefore resolved as pip would, and then every
package that was chosen must have a wheel for the platform.
"""

import os
import re
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

PLATFORMS = {
    "Linux": "x86_64-manylinux_2_28",
    "Linux on Arm": "aarch64-manylinux_2_28",
    "macOS on Intel": "x86_64-apple-darwin",
    "macOS on Arm": "aarch64-apple-darwin",
    "Windows": "x86_64-pc-windows-msvc",
    "Windows on Arm": "aarch64-pc-windows-msvc",
}
OLDEST_MACOS = "14.0"


class Install(NamedTuple):
    extras: str
    platform: str
    python: str

    def __str__(self) -> str:
        return f"gemmamem[{self.extras}] for {self.platform}, Python {self.python}"


def stated_gap(install: Install) -> str | None:
    """Return the package that docs/installing.md says is lacking. Change the two together."""
    match install:
        case ("semantic", _, "3.15") | ("semantic", "macOS on Intel", "3.14"):
            return "onnxruntime"
        case ("postgres", "Windows on Arm", _):
            return "psycopg-binary"
        case (_, "Windows on Arm", "3.11"):
            return "pyyaml"
    return None


def installs() -> list[Install]:
    """Return the README's install and each other extra, for each platform and claimed Python."""
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    pythons = re.findall(r"Python :: (3\.\d+)", "\n".join(project["classifiers"]))
    readme = re.search(r'install "\.\[([\w,]+)\]"', Path("README.md").read_text(encoding="utf-8"))
    if not (pythons and readme):
        sys.exit("pyproject.toml claims no Python, or README.md has no install command.")
    [everything] = project["optional-dependencies"]["all"]
    extras = everything.removeprefix("gemmamem[").removesuffix("]").split(",")
    others = [extra for extra in extras if extra not in readme[1].split(",")]
    return [Install(*case) for case in product([readme[1], *others], PLATFORMS, pythons)]


def lacking_wheels(uv: str, install: Install) -> list[str]:
    """Return the packages that have no wheel, whether or not they can be compiled."""
    command = [uv, "pip", "compile", "pyproject.toml", "--quiet", "--format=pylock.toml"]
    command += [f"--extra={extra}" for extra in install.extras.split(",")]
    command += [f"--python-platform={PLATFORMS[install.platform]}"]
    command += [f"--python-version={install.python}", f"--python={sys.executable}"]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
    if done.returncode == 0:
        packages = tomllib.loads(done.stdout)["packages"]
        return [package["name"] for package in packages if not package.get("wheels")]
    said = re.sub(r"\{.*?\}", "", " ".join(done.stderr.split()))  # A name may carry a {marker}.
    if unavailable := re.search(r"([a-z][\w-]+)\S* (?:has|have) no (?:usable )?wheels", said):
        return [unavailable[1]]
    return [f"an unknown package, since uv failed: {said}"]


def main(uv: str) -> int:
    cases = installs()
    surprises = 0
    with ThreadPoolExecutor(8) as pool:  # Most of the time goes into waiting for the registry.
        for install, found in zip(cases, pool.map(partial(lacking_wheels, uv), cases), strict=True):
            lacking, stated = ", ".join(found) or None, stated_gap(install)
            if lacking != stated:
                surprises += 1
                print(f"Error: {install}, lacks {lacking or 'no wheel'}.", end=" ")
                print(f"We state that it lacks {stated or 'none'}.", flush=True)
            elif lacking:
                print(f"As stated: {install}, lacks {lacking}.", flush=True)
    print(f"{len(cases) - surprises} of {len(cases)} installs are as stated.")
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
