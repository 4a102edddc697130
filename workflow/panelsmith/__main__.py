"""`python -m panelsmith`."""

from panelsmith.cli.main import main

main()
