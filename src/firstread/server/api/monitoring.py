"""The operations that monitoring calls: health and metrics."""

from typing import Literal

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import Router
from prometheus_client.exposition import choose_encoder
from pydantic import BaseModel

from firstread.server.accounts.scopes import Scope
from firstread.server.api.auth import Token
from firstread.server.api.metrics import REGISTRY
from firstread.server.api.schemas import responses
from firstread.server.db.models import Setting

router = Router(tags=["Monitoring"])


class Health(BaseModel):
    status: Literal["ok", "down"]


@router.get("/health", auth=None, response={200: Health, 503: Health})
def health(request: HttpRequest) -> JsonResponse:
    """Whether the store answers. It needs no token, and tells nothing else."""
    try:
        Setting.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "down"}, status=503)
    return JsonResponse({"status": "ok"})


@router.get("/metrics", auth=Token(Scope.METRICS), response=responses({200: None}))
def metrics(request: HttpRequest) -> HttpResponse:
    """Metrics, in Prometheus's text format."""
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return HttpResponse(encode(REGISTRY), content_type=content_type)
