"""The rules for adding, listing and changing memories, whichever store has them."""
