"""Three-way merges of memory files and snapshots, for the git merge driver and for sync."""
