"""The diagnostic analysis: screen, selection and holdout."""
