"""Past tickets, decided again under a changed desk."""
