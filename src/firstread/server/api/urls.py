"""The API's URLs."""

from django.urls import path

from firstread.server.api import docs
from firstread.server.api.root import api

urlpatterns = [
    path("api/v1/docs", docs.reference, name="api-docs"),
    path("api/v1/openapi.json", docs.schema, name="api-schema"),
    path("api/v1/", api.urls),
]
