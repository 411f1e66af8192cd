"""The operations that submit findings, run the judge, and read its verdicts."""

from django.http import HttpRequest, HttpResponse
from ninja import Router, Status
from ninja.errors import HttpError

from firstread.errors import InputError
from firstread.judge.finding import parse_body, parse_finding
from firstread.server.accounts.models import ApiToken
from firstread.server.accounts.scopes import Scope
from firstread.server.accounts.services import find_token
from firstread.server.api.auth import Token, caller_of, token_of
from firstread.server.api.schemas import responses
from firstread.server.judge import document, findings
from firstread.server.judge.models import StoredFinding
from firstread.server.judge.tasks import run_judge

router = Router(tags=["Judge"])

_MAX_BYTES = 2**20
_NOT_A_JUDGE = "submitters do not judge"
_EXAMPLE = {
    "id": "F-1",
    "subject": "A-17",
    "stance": "holds",
    "claim": {"metric": "error_rate", "op": ">=", "threshold": 0.2},
    "evidence": [
        {"subject": "A-17", "observed_at": "2026-09-08T09:00:00Z", "metric": "error_rate"}
        | {"numerator": 31, "denominator": 100, "value": 0.31}
    ],
}
_FINDING_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": {"type": "object"}, "example": _EXAMPLE}},
    }
}


# The OpenAPI document names a security scheme after this class.
class _Judge(Token):
    """A token that can submit findings is refused, whatever other scopes it has."""

    def authenticate(self, request: HttpRequest, token: str) -> ApiToken | None:
        scopes = found.scopes if (found := find_token(token)) else ()
        if Scope.FINDINGS in scopes or (Scope.SUBMIT in scopes and Scope.JUDGE not in scopes):
            needed = f"a token with the {Scope.JUDGE} scope and without {Scope.FINDINGS}"
            raise HttpError(403, f"{_NOT_A_JUDGE}; use {needed}")
        return super().authenticate(request, token)


@router.post(
    "/findings",
    auth=Token(Scope.FINDINGS, _MAX_BYTES),
    response=responses(dict.fromkeys((200, 201), document.JudgedFinding), 409, 413),
    openapi_extra=_FINDING_BODY,
)
def submit_finding(request: HttpRequest, response: HttpResponse) -> Status[document.JudgedFinding]:
    """Stores one finding for the next run. Sent again, it answers 200 with how it now stands."""
    written = parse_body(request.read())
    if "outcome" in written:
        raise InputError(f"outcome: {_NOT_A_JUDGE}; send the finding without one")
    row, is_new = findings.submit(parse_finding(written), token_of(request).name)
    response["Location"] = f"{request.path}/{row.pk}"
    return Status(201 if is_new else 200, document.serialize_finding(row))


@router.post("/judge", auth=_Judge(Scope.JUDGE), response=responses({200: document.Run}, 409))
def judge(request: HttpRequest) -> document.Run:
    """Judges what waits, and answers with the run when it has ended. It takes no body."""
    return document.serialize_run(run_judge(caller_of(request)))


@router.get("/findings", auth=Token(Scope.VERDICTS), response=responses({200: document.Document}))
def findings_document(request: HttpRequest) -> document.Document:
    """Each submitter's findings with their verdicts, and the runs."""
    return document.build_document()


@router.get(
    "/findings/{int:number}",
    auth=Token(Scope.VERDICTS),
    response=responses({200: document.JudgedFinding}, 404),
)
def finding(request: HttpRequest, number: int) -> document.JudgedFinding:
    """One finding as it now stands."""
    return document.serialize_finding(StoredFinding.objects.get(pk=number))
