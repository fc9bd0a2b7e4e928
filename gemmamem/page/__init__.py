"""The page, with its two doors: `gemmamem ui`, and a user's page in `serve`."""
