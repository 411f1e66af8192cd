"""Unlabelled tickets: which to keep, what themes they have, and which to label next."""
