"""Git's hooks and merge driver: their installation, and what they run."""
