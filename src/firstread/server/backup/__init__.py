"""Backing up, restoring, and moving a store to PostgreSQL."""
