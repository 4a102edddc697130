"""Odds and hazard ratios, alone and adjusted for the covariates. See docs/tables.md."""
