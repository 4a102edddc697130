"""Starts a job: `python -P launch.py ROOT SCRIPT JOB`.

The library is loaded from where this file is. Putting its parent on the path instead would bring all of an outer
site-packages into a conda environment, and leaving it off would prefer an installed copy to the checkout's.
"""

import importlib.util
import os
import sys
from pathlib import Path


def main() -> None:
    spec = importlib.util.spec_from_file_location("panelsmith", Path(__file__).parents[1] / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules["panelsmith"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["panelsmith"])

    from panelsmith import config
    from panelsmith.memory import spare_the_allocator

    config.described = False
    spare_the_allocator()

    from panelsmith.pipeline.job import run

    status = run(Path(*sys.argv[1:3]), sys.argv[3])
    sys.stdout.flush()
    # Every output is closed and in place, and tearing the interpreter down would take as long as some jobs.
    os._exit(status)


if __name__ == "__main__":
    main()
