"""The monthly review and the replay, on the store."""
