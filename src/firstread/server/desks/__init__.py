"""The desk that is served: its versions, readers and customer list."""
