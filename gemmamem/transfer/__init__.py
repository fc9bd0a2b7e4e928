"""Carries memories to and from JSON, and in from any Markdown file."""
