"""Installs git's hooks and merge driver, and holds what the hooks run."""
