"""The monthly review, which corrects a desk from its tickets' outcomes. See docs/review.md."""
