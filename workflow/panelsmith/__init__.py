"""Small, validated biomarker panels from assay data."""

__version__ = "0.3.1"
