"""Exports memories as JSON, and imports them from JSON, Markdown and other tools' files."""
