"""Figures, the workbook and the page."""
