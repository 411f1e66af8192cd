"""The first lead's way from an empty store to a desk of their own."""
