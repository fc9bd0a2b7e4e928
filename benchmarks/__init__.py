"""Benchmarks. Each figure is a ratio to a baseline that runs in turn with it."""
