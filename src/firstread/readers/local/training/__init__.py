"""Training the local reader from a desk's examples."""
