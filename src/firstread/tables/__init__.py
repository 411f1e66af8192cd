"""Reading rows from CSV, workbooks, JSON and JSONL, including the untidy ones."""
