"""Exact leave-one-out tuning of an RBF support vector machine. The maths is in docs/svm-search.md."""
