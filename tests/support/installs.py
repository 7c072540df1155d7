"""A second install of Foreword, for upgrades."""

import shutil
import subprocess
import sys
from pathlib import Path

import psutil

import foreword
from foreword import client


def install_copy(user, version):
    """Another install of Foreword, as an environment of its own. Returns its hook command."""
    place = user.folder / version
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", place], check=True)
    site = next(place.glob("lib/*/site-packages"))
    shutil.copytree(Path(foreword.__file__).parent, site / "foreword")
    (site / "libraries.pth").write_text(str(Path(psutil.__file__).parents[1]))
    script = site / "foreword/client.py"
    script.write_text(script.read_text().replace(f'"{client.VERSION}"', f'"{version}"'))
    return [place / "bin/python", "-I", "-S", script, "claude-code"]
