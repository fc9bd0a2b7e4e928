"""The rules of the file format, as pure functions: text in, text out."""
