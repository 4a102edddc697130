"""One file for each topic of the report, with its tables, figures and words."""
