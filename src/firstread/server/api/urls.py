from importlib import import_module

from django.urls import path

from firstread.server.api import docs
from firstread.server.api.router import api

# Each adds its operations to the router as it is imported.
for _part in ("tickets", "actions", "customers", "judge", "health"):
    import_module(f"{__package__}.{_part}")

urlpatterns = [
    path("api/v1/docs", docs.reference, name="api-docs"),
    path("api/v1/openapi.json", docs.schema, name="api-schema"),
    path("api/v1/", api.urls),
]
