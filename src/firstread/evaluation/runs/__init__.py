"""Saved runs of `eval`: their file, their comparison and their page."""
