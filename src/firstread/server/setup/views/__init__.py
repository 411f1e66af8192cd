"""The pages of setting up a desk, a step to a module."""
