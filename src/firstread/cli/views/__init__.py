"""Results as tables for a terminal. Commands import these only when they print."""
