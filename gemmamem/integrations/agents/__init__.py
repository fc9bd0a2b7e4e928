"""Installs gemmamem in agents. An agent needs a module only where `config` is not enough."""
