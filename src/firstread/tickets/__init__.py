"""Tickets: their events, threads, duplicates and repeats, and replaying them."""
