"""The monthly review, on the store."""
