"""Scoring a reader against an answer key, by exact match."""
