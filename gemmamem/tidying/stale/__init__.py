"""Finds memories that name something which the project no longer has."""
