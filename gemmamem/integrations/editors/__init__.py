"""One module for each editor."""
