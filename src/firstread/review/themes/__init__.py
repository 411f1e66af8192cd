"""Changes to the list of themes: split, merge, retire and create. See docs/themes.md."""
