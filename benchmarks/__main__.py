"""`make bench`: every speed benchmark, or those named. Needs R and PANELSMITH_DATA; see docs/performance.md."""

import os
import subprocess
import sys

SPEED = ("cohorts", "interfaces", "nested_work", "classifiers", "kernels", "svm_search", "spectra", "growth")

for name in sys.argv[1:] or SPEED:
    print(f"\n## {name}\n", flush=True)
    # Idle BLAS threads would count as CPU time, on either side.
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True, env=one_thread)
