"""What an API token may be allowed to do."""

import enum


class Scope(enum.StrEnum):
    ROUTE = "route"
    SUBMIT = "submit"
    READ = "read"
    DECIDE = "decide"
    OUTCOMES = "outcomes"
    CUSTOMERS = "customers"
    METRICS = "metrics"
    FINDINGS = "findings"
    JUDGE = "judge"
    VERDICTS = "verdicts"


DESCRIPTIONS = {
    Scope.ROUTE: "Route a ticket without storing it",
    Scope.SUBMIT: "Submit tickets",
    Scope.READ: "List and fetch tickets and messages, with their text",
    Scope.DECIDE: "Confirm, correct and force",
    Scope.OUTCOMES: "Report first responses and outcomes",
    Scope.CUSTOMERS: "Replace the customer list",
    Scope.METRICS: "Read the metrics",
    Scope.FINDINGS: "Submit findings to the judge",
    Scope.JUDGE: "Run the judge, unless it can also submit findings",
    Scope.VERDICTS: "Read findings and their verdicts",
}
