"""Preprocessing, classifiers and the fitted models that they return."""
