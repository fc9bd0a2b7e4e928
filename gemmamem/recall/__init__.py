"""Picks the memories that a prompt needs."""
