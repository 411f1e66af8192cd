"""The operation that replaces the customer list."""

from dataclasses import asdict
from typing import Annotated

from django.http import HttpRequest
from ninja import Query, Router
from ninja.errors import HttpError
from pydantic import BaseModel, Field

from firstread import limits
from firstread.errors import InputError, describe_unknown
from firstread.server.accounts.scopes import Scope
from firstread.server.api.auth import Token, caller_of
from firstread.server.api.schemas import responses
from firstread.server.desks.customers import replace_customers
from firstread.server.desks.live import live
from firstread.tables.table import TableOptions
from firstread.util.progress import Progress

router = Router(tags=["Customers"])

_PROBLEMS_LISTED = 100
_FILE = {"schema": {"type": "string", "format": "binary"}}
_BODY = {
    "required": True,
    "content": {
        "text/csv": _FILE,
        "application/json": {"schema": {"type": "array", "items": {"type": "object"}}},
        "application/octet-stream": _FILE,
    },
}


class ListOptions(BaseModel):
    strict: bool = Field(False, description="Refuse the whole list if any row is bad.")
    map: list[str] = Field([], description="COLUMN=HEADING, for a table's own heading.")
    encoding: str | None = Field(None, pattern=r"^[\w-]{1,40}$")


class ListLoaded(BaseModel):
    customers: int
    devices: int
    rows: int
    skipped: int
    problems: list[str] = Field(description=f"The first {_PROBLEMS_LISTED} rows that were skipped.")
    notes: list[str]


class _LoadReport(Progress):
    """Collects the notes and skipped rows of a load, for the response."""

    def __init__(self, is_strict: bool) -> None:
        self.is_strict = is_strict
        self.problems: list[str] = []
        self.notes: list[str] = []

    def note(self, sentence: str) -> None:
        self.notes.append(_in_api_terms(sentence))

    def skipped(self, problem: str) -> None:
        self.problems.append(problem)
        if self.is_strict:
            raise InputError("a row is bad, so the customer list is unchanged")


@router.put(
    "/customers",
    auth=Token(Scope.CUSTOMERS, limits.MESSAGE_BYTES),
    response=responses({200: ListLoaded}, 413, 415),
    openapi_extra={"requestBody": _BODY},
)
def load_customers(request: HttpRequest, filters: Annotated[ListOptions, Query()]) -> ListLoaded:
    """Replaces the whole customer list, in one step. The body is CSV, JSON, JSONL or a workbook."""
    if (request.content_type or "").startswith("multipart/"):
        raise HttpError(415, "send the file as the body itself, not in a form")
    if mistaken := [name for name in request.GET if name not in ListOptions.model_fields]:
        raise InputError(describe_unknown("option", mistaken[0], ListOptions.model_fields))
    if not all("=" in pair for pair in filters.map):
        raise InputError("write map as COLUMN=HEADING")
    options = TableOptions(dict(pair.split("=", 1) for pair in filters.map), None, filters.encoding)
    report, by = _LoadReport(filters.strict), caller_of(request)
    try:
        loaded = replace_customers(live.current.spec, request.read(), options, report, by)
    except InputError as error:
        raise InputError("; ".join([_in_api_terms(str(error)), *report.problems[:3]])) from None
    return ListLoaded(
        **asdict(loaded),
        skipped=len(report.problems),
        problems=report.problems[:_PROBLEMS_LISTED],
        notes=report.notes,
    )


def _in_api_terms(sentence: str) -> str:
    """Return the sentence with the query parameter in place of the command-line option."""
    return sentence.replace("--map names", "map names").replace("--map ", "?map=")
