"""The views of the board, with a module for each page."""
