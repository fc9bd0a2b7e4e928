"""Installs gemmamem in editors, so that the live document follows each save."""
