"""The history tables in the desk's own folder. They count as priors, as they do for `route`."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from firstread.errors import InputError
from firstread.message import Failure
from firstread.server.desks.live import live
from firstread.server.desks.versions import rulebook_of
from firstread.tables.table import TableOptions
from firstread.tickets.history import PastTicket, read_history
from firstread.util.text import fold

_log = logging.getLogger(__name__)


def desk_history() -> Mapping[str, Sequence[PastTicket]]:
    """By device, folded."""
    folder = live.current.folder
    found = [(path, path.stat()) for path in folder.tables("history")]
    stamps = tuple((path, status.st_size, status.st_mtime_ns) for path, status in found)
    return _read(folder.spec.version, stamps) if stamps else {}


@lru_cache(maxsize=1)
def _read(
    version: str, stamps: tuple[tuple[Path, int, int], ...]
) -> Mapping[str, Sequence[PastTicket]]:
    spec, by_device = rulebook_of(version).spec, defaultdict(list)
    for path, _, _ in stamps:
        try:
            for past in read_history(spec, path, TableOptions(date_order=spec.date_order)):
                if isinstance(past, Failure):
                    _log.warning("%s", past)
                else:
                    by_device[fold(past.serial)].append(past)
        except InputError as error:
            # Mail must go on being routed, even with too low a count.
            _log.error("Repeats are counted without this table. %s", error)
    return dict(by_device)
