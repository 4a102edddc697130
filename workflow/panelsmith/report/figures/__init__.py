"""The report's figures, each drawn from the study's tables alone."""
