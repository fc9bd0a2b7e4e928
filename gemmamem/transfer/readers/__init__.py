"""One module for each format of another tool. `interface` says what a reader is."""
