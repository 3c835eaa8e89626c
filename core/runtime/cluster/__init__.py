"""Several processes on one PostgreSQL database. On SQLite none of this is imported."""
