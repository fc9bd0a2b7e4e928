"""Finds what is wrong in memory files, and what must not be committed."""
