"""Backups, the retention period, and one person's data."""
