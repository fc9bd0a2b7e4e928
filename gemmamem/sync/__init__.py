"""Syncs global and private memories between machines, through the user's git repository.

`run` is the entry, and `exchange` has the steps of one sync. A slot is a folder of the repository:
one for the global file, and one for each private file with its notes. Prose is the text of a file
that is no memory. A base is a file's text as it was last synced.
"""
