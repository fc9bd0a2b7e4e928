"""The format of memory files, as pure functions: text in, text out."""
