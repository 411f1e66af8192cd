"""Automatic confirmation, for queues where people's decisions show that it is safe."""
