"""Incidents: many customers reporting one theme at once."""
