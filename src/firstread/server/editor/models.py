"""The tables of the editor."""
