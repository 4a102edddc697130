"""The kernel cache, as separate processes meet it."""

import os
import subprocess
import sys
from pathlib import Path

from panelsmith.sources import PACKAGE

FORMAT_1 = Path(__file__).parent / "models" / "format-1"
KERNELS = """
from panelsmith.jit import kernel

@kernel
def twice(x):
    return 2 * x

@kernel
def odd(x):
    return twice(x) + 1

print(odd(20))
"""


def environment(folder):
    return os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONPATH": str(PACKAGE.parent)}


def test_a_damaged_cache_is_rebuilt_and_then_used(tmp_path):
    def run():
        command = [sys.executable, tmp_path / "kernels.py"]
        return subprocess.run(command, env=environment(tmp_path), capture_output=True, text=True, check=True)

    (tmp_path / "kernels.py").write_text(KERNELS)
    run()
    [index], [code] = (list(tmp_path.rglob(pattern)) for pattern in ("*twice*.nbi", "*odd*.nbc"))
    index.write_bytes(index.read_bytes()[:20])
    whole = code.read_bytes()
    code.write_bytes(whole[:200] + bytes(200) + whole[400:])
    rebuilt, reused = run(), run()
    assert (rebuilt.stdout, reused.stdout) == ("41\n", "41\n")
    assert "Compiling kernels" in rebuilt.stderr
    assert reused.stderr == ""


def test_a_cache_that_cannot_be_written_names_the_remedy(tmp_path):
    # A link to nowhere stops root too, and only once there is a kernel to save.
    (tmp_path / "cache").symlink_to(tmp_path / "unmounted")
    command = [sys.executable, "-m", "panelsmith", "predict", FORMAT_1 / "diagnosis.json", FORMAT_1 / "diagnosis.csv"]
    done = subprocess.run(command, env=environment(tmp_path), capture_output=True, text=True)
    assert done.returncode == 1
    assert "Set NUMBA_CACHE_DIR" in done.stderr
    assert "Traceback" not in done.stderr
