"""Who changed which memories, recorded so that a person can see it and undo it."""
