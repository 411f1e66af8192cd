import json
import random

import pytest

from firstread.desk.editor import Remove, edit_file

# Only the first word of each theme is in its name, so the others must be learnt from tickets.
WORDS = {
    "Invoice": ["invoice", "charged", "receipt", "payment", "overcharged", "billed"],
    "Parcel": ["parcel", "courier", "tracking", "delivered", "doorstep", "shipment"],
    "Password": ["password", "login", "locked", "signin", "username", "reset"],
}


@pytest.fixture(scope="session")
def tickets():
    """Ninety rows with an id and a body, and the theme that each was written for."""
    choose, rows = random.Random(0), {}
    while len(rows) < 90:
        theme = list(WORDS)[len(rows) % 3]
        first, second, third = choose.sample(WORDS[theme], 3)
        body = f"I have a problem with the {first}, and my {second} is {third} again."
        rows.setdefault(body, {"id": f"T{len(rows)}", "body": body, "theme": theme})
    return list(rows.values())


@pytest.fixture
def export(tickets, tmp_path):
    lines = (json.dumps({"id": row["id"], "body": row["body"]}) + "\n" for row in tickets)
    (path := tmp_path / "export.jsonl").write_text("".join(lines))
    return path


@pytest.fixture
def started(cli, export, tmp_path):
    """A desk of the three names and the unlabelled tickets, which reads by words alone."""
    (themes := tmp_path / "themes.txt").write_text("\n".join(WORDS))
    done = cli("init", desk := tmp_path / "desk", "--themes", themes, "--tickets", export)
    assert done.returncode == 0, done.stderr
    edit_file(desk / "desk.yaml", [Remove(("reader", "encoder"))])
    return desk
