"""Odds and hazard ratios, alone and adjusted, and the description of the markers. See docs/tables.md."""
