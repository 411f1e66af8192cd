"""SQLite, with this process's writers in a queue.

SQLite's own waiting is to sleep and look again, so in a burst the lock lies idle, and the writer
who has waited longest looks least often. Other processes are still waited for in that way.
"""

import re
import threading
from collections.abc import Callable
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

_WRITE = re.compile(r"\s*(INSERT|UPDATE|DELETE)\b", re.IGNORECASE)
_turn = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._has_turn = False
        self.execute_wrappers.append(self._write_in_turn)

    def set_autocommit(
        self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False
    ) -> None:
        """The outermost `atomic` calls this as it begins, and after it ends."""
        if autocommit:
            self._end_turn()
        else:
            self._wait_for_turn()
        try:
            super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        except BaseException:
            self._end_turn()
            raise

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._end_turn()

    def _write_in_turn(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if self._has_turn or not _WRITE.match(str(sql)):
            return execute(sql, *rest)
        self._wait_for_turn()
        try:
            return execute(sql, *rest)
        finally:
            self._end_turn()

    def _wait_for_turn(self) -> None:
        if not (self._has_turn or _turn.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"])):
            raise OperationalError("database is locked")
        self._has_turn = True

    def _end_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            _turn.release()
