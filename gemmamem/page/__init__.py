"""The web page: for the owner of the files in `gemmamem ui`, and for each user in `serve`."""
