"""Exporting and erasing one person's data, and the retention period."""
