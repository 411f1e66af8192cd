"""The service's side of every connector: what comes in, and what is handed on."""
