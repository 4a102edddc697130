"""Sets of splits, and the one loop that repeats any fit in each."""
