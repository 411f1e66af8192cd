from django.test import Client

# As released. Users' generated clients have these names, in this order.
OPERATIONS = """route list_tickets submit fetch_ticket list_messages fetch_message confirm correct
force first_response outcome load_customers submit_finding findings_document judge finding health
metrics"""
SCHEMAS = """Candidate Prior Routing Problem TicketFilters Line Page MessageFilters Status Standing
Confirmation Correction RecordChange Forcing Event OutcomeReport ListOptions ListLoaded
JudgedFinding Outcome Reason Stance Document Run Submitter Unsettled Health"""


def test_the_document_keeps_its_names_and_their_order(api):
    document = api.fetch("/openapi.json").json()
    ids = [each["operationId"] for path in document["paths"].values() for each in path.values()]
    assert ids == OPERATIONS.split()
    assert list(document["components"]["schemas"]) == SCHEMAS.split()
    assert list(document["components"]["securitySchemes"]) == ["Token", "_Judge"]


def test_the_reference_page_needs_a_sign_in(signed_in):
    assert "swagger-ui" in signed_in().get("/api/v1/docs").text
    assert Client(headers={"host": "127.0.0.1"}).get("/api/v1/docs").status_code == 302


def test_the_schema_gives_every_operation_but_health_a_scope(api):
    paths = api.fetch("/openapi.json").json()["paths"]
    unscoped = [
        path
        for path, operations in paths.items()
        for operation in operations.values()
        if "Scope: " not in operation["description"]
    ]
    assert unscoped == ["/api/v1/health"]
