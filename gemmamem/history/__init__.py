"""Who changed which memories, kept so that a person can see it and undo it."""
