"""Splitting, merging, retiring and creating themes. See docs/reference/themes.md."""
