"""What `doctor` does: it tries each installed integration, and names the fix."""
