"""Frozen models: model.json, and new cohorts scored by it."""
