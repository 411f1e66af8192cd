"""The API as a whole: its routers, its error handler and its OpenAPI document."""

from typing import Any

from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation

from firstread.server.api import actions, customers, judge, monitoring, tickets
from firstread.server.api.auth import Token
from firstread.server.api.errors import error_response

# In the document's order. All methods of a path must be on one router, or only the first answers.
_ROUTERS = (tickets.router, actions.router, customers.router, judge.router, monitoring.router)


class _Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        """Return the document, with each operation's scope added to its description."""
        schema = super().get_openapi_schema(**options)
        scopes = {
            operation.view_func.__name__: operation.auth_param.scope
            for router in _ROUTERS
            for view in router.path_operations.values()
            for operation in view.operations
            if isinstance(operation.auth_param, Token)
        }
        for path in schema["paths"].values():
            for details in path.values():
                if scope := scopes.get(details["operationId"]):
                    details["description"] += f"\n\nScope: `{scope}`."
        return schema


api = _Api(
    title="firstread",
    version="1",
    description="A lead makes tokens on the People page, or with `firstread token add`.",
    urls_namespace="api",
    # Ours are in docs.py, behind sign-in.
    openapi_url=None,
    # An operation that names no `auth` is closed.
    auth=lambda request: None,
)
for _router in _ROUTERS:
    api.add_router("", _router)
for _kind in (Exception, HttpError, ValidationError):
    api.add_exception_handler(_kind, error_response)
