"""Users' memories in PostgreSQL."""
