"""Grouping tickets by topic, and naming a group: for a new desk and for the review alike."""
