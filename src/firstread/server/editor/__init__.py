"""Editing the desk and its examples in the browser."""
