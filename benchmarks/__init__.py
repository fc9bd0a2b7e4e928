"""Benchmarks. Most figures are ratios to a baseline that runs in turn with the work."""
