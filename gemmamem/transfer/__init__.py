"""Carries memories to and from JSON, and in from Markdown and from other tools."""
