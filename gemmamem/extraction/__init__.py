"""Finds the lasting facts in a finished chat. Precision comes before recall."""
