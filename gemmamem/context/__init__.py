"""Merges memory files into context documents, and keeps those fresh."""
