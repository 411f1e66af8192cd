"""The judge in the service: stored findings, runs, and the document that is projected from them."""
