import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.needs("hatchling")
def test_the_wheel_is_whole_and_runs_the_demo_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = set(wheel.namelist())
    source = {
        path.relative_to(ROOT / "src").as_posix()
        for path in (ROOT / "src").rglob("*.*")
        if "__pycache__" not in path.parts
    }
    assert "vintagecast/py.typed" in packed and source <= packed
    program = "import vintagecast as v; v.demo(out='out', jobs=1); print(v.__file__)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment
    )
    assert Path(printed.decode().strip()).is_relative_to(tmp_path)
    assert (tmp_path / "out/report.html").exists()
