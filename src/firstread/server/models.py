"""Registers each feature's models. They share one Django app, and so one set of migrations."""

from importlib import import_module

_FEATURES = (
    "db",
    "accounts",
    "desks",
    "tickets",
    "incidents",
    "automation",
    "sync",
    "judge",
    "review",
    "editor",
    "setup",
)

for _feature in _FEATURES:
    import_module(f"firstread.server.{_feature}.models")
