"""Stored messages and tickets. Each step is one transaction, and is safe to run again."""
