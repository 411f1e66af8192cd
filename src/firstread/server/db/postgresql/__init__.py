"""A Django database backend, which Django loads from `base`."""
