"""Checks that an install compiles nothing, on every system and Python that Foreword supports."""

import os
import subprocess
import sys
import tomllib
from itertools import product
from pathlib import Path

from packaging.requirements import Requirement

PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
PROCESSORS = ["aarch64", "x86_64"]
DARWIN_RELEASES = {"13": "22.6.0", "14": "23.6.0", "15": "24.6.0"}


def requirements(macos: str | None, processor: str, python: str) -> str:
    """The markers are settled here, since uv knows no `platform_release` for another system."""
    system = {
        "sys_platform": "darwin" if macos else "linux",
        "platform_machine": "arm64" if macos and processor == "aarch64" else processor,
        "platform_release": DARWIN_RELEASES[macos] if macos else "6.8.0-45-generic",
        "python_version": python,
    }
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    wanted = []
    for requirement in map(Requirement, project["dependencies"]):
        if not requirement.marker or requirement.marker.evaluate(system):
            requirement.marker = None
            wanted.append(str(requirement))
    return "\n".join(wanted)


def resolve(macos: str | None, processor: str, python: str, *options: str) -> set[str]:
    platform = f"{processor}-{'apple-darwin' if macos else 'manylinux_2_28'}"
    command = ["uv", "pip", "compile", "-", "--quiet", "--no-header", "--no-annotate", *options]
    pins = subprocess.check_output(
        [*command, "--python-platform", platform, "--python-version", python],
        input=requirements(macos, processor, python),
        env=os.environ | ({"MACOSX_DEPLOYMENT_TARGET": f"{macos}.0"} if macos else {}),
        text=True,
    )
    return set(pins.split())


def main() -> None:
    for macos, processor, python in product([*DARWIN_RELEASES, None], PROCESSORS, PYTHONS):
        print(f"macOS {macos}" if macos else "Linux", processor, python, end=": ", flush=True)
        wheels = resolve(macos, processor, python, "--only-binary", ":all:")
        # A plain install takes a newer release that has only its source over an older wheel.
        if compiled := resolve(macos, processor, python) - wheels:
            sys.exit(f"a plain install takes {sorted(compiled)}; add a bound to pyproject.toml")
        runtime = next((pin for pin in wheels if pin.startswith("onnxruntime==")), None)
        is_old_mac = macos == "13" or (macos and processor == "x86_64")
        if not runtime and not (is_old_mac and python == "3.14"):
            sys.exit("onnxruntime has a wheel here, and is left out")
        print(runtime or "words only")


if __name__ == "__main__":
    main()
