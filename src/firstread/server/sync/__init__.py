"""The service's side of every connector: taking messages in, writing routings back, and alerts."""
