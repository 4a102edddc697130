"""The `panelsmith` command."""
