"""Set up a private environment in .venv, then run vintagecast or its tests.

python start.py demo      or any other vintagecast command
python start.py test
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(requirement: str) -> None:
    """Install once for each version of pyproject.toml."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + requirement.encode())
    stamp = ENVIRONMENT / f"installed-{wanted.hexdigest()[:16]}"
    if stamp.exists():
        return
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, symlinks=os.name != "nt")
    print(f"Installing into {ENVIRONMENT}. This takes a few minutes, once.", file=sys.stderr)
    pip = [sys.executable, "-m", "pip", "--python", str(PYTHON)]
    if subprocess.call([*pip, "install", "--quiet", "--editable", requirement], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    stamp.touch()


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("vintagecast needs Python 3.11 or newer.")
    if arguments[:1] == ["test"]:
        install(".[test]")
        return subprocess.call([PYTHON, "-m", "pytest", "-n", "auto", *arguments[1:]], cwd=ROOT)
    install(".")
    return subprocess.call([PYTHON, "-m", "vintagecast", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
