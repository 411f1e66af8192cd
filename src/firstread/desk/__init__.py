"""A desk's schema, and loading, checking and editing its folder."""
