"""Turning files, mail and rows into masked messages, and finding their customers."""
