"""Cutting a message into its own words, quoted history and boilerplate."""
