"""The built-in desks on tickets in other languages: python benchmarks/languages.py"""

from collections.abc import Sequence
from typing import Any

from common import eval_rows, fresh_home, out_of, print_table, with_interval

from firstread import Desk, load_desk
from firstread.message import join_text
from firstread.util.statistics import Rate, calibration_error


def cells(desk: Desk, rows: Sequence[dict[str, Any]]) -> list[str]:
    fact, watched = desk.spec.main_fact, desk.spec.watched
    routings = desk.route_many([join_text(row["subject"], row["body"]) for row in rows])
    pairs = [(row[fact], each) for row, each in zip(rows, routings, strict=True)]
    read = [(each.confidence, each.reading[fact] == theme) for theme, each in pairs]
    refused = [each.queue == desk.spec.refusal for each in routings]
    right = [is_right and not no for (_, is_right), no in zip(read, refused, strict=True)]
    silent = Rate.among(
        each.reading[fact] != theme
        and watched[theme].flag not in each.flags
        and each.queue != desk.spec.refusal
        for theme, each in pairs
        if theme in watched
    )
    return [
        with_interval(Rate.among(right)),
        Rate.among(refused).percent,
        f"{calibration_error(read):.3f}",
        out_of(silent) if silent.of else "",
    ]


def main() -> None:
    table = []
    for name in ("payments", "inbox"):
        desk, rows = load_desk(name), eval_rows(name, "foreign")
        groups = {"all": rows}
        for row in rows:
            if "kind" in row:
                groups.setdefault(row["kind"], []).append(row)
        table += [
            [f"{name}, {kind}: {len(some)}", *cells(desk, some)] for kind, some in groups.items()
        ]
    headings = "right theme, unrefused", "refused", "calibration error", "tampers missed quietly"
    print_table(["tickets", *headings], table)


if __name__ == "__main__":
    with fresh_home():
        main()
