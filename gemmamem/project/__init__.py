"""Where things are: the home, the project, their settings, and their memory files."""
