"""The API's reference page and its OpenAPI document, both served from this host."""

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from firstread.server.accounts.permissions import EVERYONE, open_to
from firstread.server.accounts.services import find_token
from firstread.server.api.errors import unauthorised
from firstread.server.api.root import api


@open_to(EVERYONE)
@require_safe
def reference(request: HttpRequest) -> HttpResponseBase:
    # Swagger UI would otherwise send the schema's address to its makers' validator.
    swagger = {"url": reverse("api-schema"), "validatorUrl": None, "layout": "BaseLayout"}
    return render(request, "api/docs.html", {"swagger": swagger})


@require_safe
def schema(request: HttpRequest) -> HttpResponseBase:
    """Return the OpenAPI document to anyone who is signed in or has a token."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if request.user.is_authenticated or (scheme.lower() == "bearer" and find_token(secret)):
        return JsonResponse(api.get_openapi_schema())
    return unauthorised()
