"""The file that `eval --save` writes, and `compare` and `--rescore` read."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, format_value
from firstread.evaluation.recorder import SavedReader, SavedReading
from firstread.evaluation.report import Report, figures_of
from firstread.evaluation.scores import Miss
from firstread.evaluation.usage import Usage
from firstread.message import Flag
from firstread.util.encoding import read_text
from firstread.util.files import atomic_write
from firstread.util.statistics import Rate


class Row(BaseModel):
    key: str
    id: str
    gold_theme: str | None
    theme: str | None
    confidence: float | None
    right: bool


class Latency(BaseModel):
    of: Literal["an LLM call", "a ticket"]
    milliseconds: float
    """The median of the timings."""
    fastest: float
    timings: int
    drift: float
    """How far the run's own timings stray from their median, as a share of it."""


class Run(BaseModel):
    format: Literal[1] = 1
    created: datetime
    data_hash: str
    desk: str
    desk_version: str
    reader: str
    reader_versions: list[str]
    model: str | None
    rates: dict[str, Rate]
    calibration_error: float | None
    latency: Latency | None
    usage: Usage | None
    raw_rates: dict[str, Rate]
    raw_usage: Usage | None
    unanswered: int
    """The rows that the reader failed on, or that a cascade had no second reading of."""
    rows: Annotated[list[Row], Field(min_length=1)]
    misses: list[Miss]
    readings: list[SavedReading]
    """Each has the LLM's raw reply, if there was one."""

    @classmethod
    def of(cls, report: Report) -> "Run":
        saved, main, raw = report.recorder.readings, report.main_fact, report.raw
        readings = [each.reading for each in saved if each.reading]
        rates = {label: rate for part in figures_of(report.scores) for _, label, rate in part}
        sides = {"raw": raw.raw, "rechecked": raw.rechecked} if raw else {}
        return cls(
            created=datetime.now(UTC).replace(microsecond=0),
            data_hash=report.data_hash,
            desk=report.desk,
            desk_version=report.desk_version,
            reader=report.scores.reader,
            reader_versions=sorted({r.reader_version for r in readings if r.reader_version}),
            model=report.usage.model if report.usage else None,
            rates={label: rate for label, rate in rates.items() if rate.of},
            calibration_error=report.scores.calibration_error,
            latency=_latency(report),
            usage=report.usage,
            raw_rates={
                f"{side} {name.replace('all_correct', 'all-correct')}": rate
                for side, its_rates in sides.items()
                for name, rate in its_rates.items()
                if rate.of
            },
            raw_usage=raw.usage if raw else None,
            unanswered=len(saved) - sum(Flag.LLM_UNAVAILABLE not in r.flags for r in readings),
            rows=[
                Row(
                    key=key,
                    id=result.routing.id,
                    gold_theme=format_value(result.gold.facts[main])
                    if main in result.gold.facts
                    else None,
                    theme=format_value(result.routing.reading[main])
                    if result.routing.reading
                    else None,
                    confidence=result.routing.confidence,
                    right=not result.missed,
                )
                for key, result in zip(report.row_hashes, report.results, strict=True)
            ],
            misses=report.scores.misses,
            readings=saved,
        )

    @classmethod
    def load(cls, path: Path) -> "Run":
        try:
            return cls.model_validate_json(read_text(path))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            cause = f"{where}: {first['msg']}" if where else first["msg"]
            raise InputError(f"{path} is not a run saved by `eval --save` ({cause})") from None

    @classmethod
    def check_overwrite(cls, path: Path) -> None:
        """Raise if `path` exists and is not a saved run: it may be the tickets themselves."""
        with suppress(InputError):
            if not os.path.lexists(path) or (path.is_file() and cls.load(path)):
                return
        raise InputError(f"{path} exists and is not a saved run; name another")

    def save(self, path: Path) -> None:
        self.check_overwrite(path)
        with atomic_write(path) as out:
            out.write(self.model_dump_json(indent=1).encode())

    def as_reader(self, spec: DeskSpec) -> SavedReader:
        return SavedReader(spec, self.reader, self.readings)


def _latency(report: Report) -> Latency | None:
    recorder = report.recorder
    calls = [call.seconds for call in recorder.calls]
    if not calls and isinstance(recorder.reader, SavedReader):
        return None
    if not (timings := calls or recorder.seconds_per_ticket) or not (usual := median(timings)):
        return None
    return Latency(
        of="an LLM call" if calls else "a ticket",
        milliseconds=usual * 1000,
        fastest=min(timings) * 1000,
        timings=len(timings),
        drift=median(abs(timing - usual) for timing in timings) / usual,
    )
