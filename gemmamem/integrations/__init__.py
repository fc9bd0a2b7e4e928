"""Sets gemmamem up in other programs, and holds the entries that those programs call."""
