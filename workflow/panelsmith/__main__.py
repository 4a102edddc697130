"""`python -m panelsmith`."""

import sys

# -m puts the working folder first on the path, where a user's statistics.py would be run in place of Python's.
if not sys.flags.safe_path:
    del sys.path[0]

from panelsmith.cli.main import main

main()
