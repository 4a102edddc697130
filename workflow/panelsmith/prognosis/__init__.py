"""The prognostic analysis: cutoffs, SVM elimination and survival tables."""
