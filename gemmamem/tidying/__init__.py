"""Keeps memories true: finds candidates cheaply, for a person or a chat's model to judge."""
