"""One module for each screen: what it shows, and the changes that it can ask for."""
