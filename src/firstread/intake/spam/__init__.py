"""The spam filter, its model and its training."""
