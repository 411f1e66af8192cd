"""The tables of the setup."""
