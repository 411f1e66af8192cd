"""The database backend for one process on SQLite."""
