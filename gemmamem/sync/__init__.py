"""The same global and private memories on every machine, through the user's git repository."""
