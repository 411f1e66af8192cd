"""The judge in the service: stored findings, runs, and the API's document of both."""
