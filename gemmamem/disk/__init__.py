"""Reading, locking and replacing files, and asking git."""
