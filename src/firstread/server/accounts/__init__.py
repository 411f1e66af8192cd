"""Who may do what: people, roles, sign-in and API tokens."""
