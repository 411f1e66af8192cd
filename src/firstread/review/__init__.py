"""The monthly review, which corrects a desk from outcomes. See docs/reference/review.md."""
