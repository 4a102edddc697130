"""Benchmarks: speed as a ratio to a peer in the same run, and the evidence behind the statistical claims."""
