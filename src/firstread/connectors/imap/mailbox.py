"""Fetching a page of new mail from every folder, and retrying messages that cannot be fetched."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from firstread import limits
from firstread.connectors.base import FetchedMail, Page
from firstread.connectors.imap.cursor import Bookmark, Cursor, Suspect
from firstread.connectors.imap.oauth import AccessTokens
from firstread.connectors.imap.session import FolderState, Login, Session
from firstread.connectors.imap.settings import Settings
from firstread.failures.budget import Budget
from firstread.failures.errors import CallError, NotCalledError, Tier

PAGE_MESSAGES = 100
PAGE_BYTES = 16 * 2**20
# Each may cost two timeouts.
PAGE_FAILURES = 3
POLLS_BEFORE_PARKING = 3
_MAX_BAD_IN_A_ROW = 2


class ImapMailbox:
    def __init__(
        self,
        settings: Settings,
        budget: Budget,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self._settings, self._budget, self._now = settings, budget, now
        oauth, seconds = settings.oauth, settings.timeout_seconds
        self._login = Login(settings, AccessTokens(oauth, budget, seconds) if oauth else None)

    def fetch_after(self, cursor: str | None) -> Page[FetchedMail]:
        """Return the next page of mail.

        A failure is raised only if nothing else made progress, so one bad folder stops no other.
        """
        now, page = self._now(), PageBuilder()
        place = Cursor.resume(cursor, self._settings, now)
        before, retry_for = place.positions(), timedelta(minutes=self._settings.retry_minutes)
        # A connection for each page, so that none is ever idle for long enough to be cut.
        with closing(Session(self._login)) as session:
            self._budget.call(session.open)
            readers = [
                FolderReader(session, name, place.folders[name], page, retry_for, now)
                for name in self._settings.folders
            ]
            failures = self._run_all([reader.read_new for reader in readers])
            has_more = page.is_full
            failures += self._run_all([r.retry_suspects for r in readers if r.has_suspects])
        if failures and not page.mails and place.positions() == before:
            raise failures[0]
        problem = str(failures[0]) if failures else None
        return Page(page.mails, place.model_dump_json(), has_more or bool(failures), problem)

    def check(self) -> None:
        """Sign in and open each folder, for a person who waits: once, and recording no failure."""
        with closing(Session(self._login)) as session:
            for name in self._settings.folders:
                session.examine(name)

    def cursor_before_newest(self, count: int, since: datetime) -> tuple[str, int]:
        """Return a cursor that leads to each folder's newest mail, and about how much that is."""
        place, total = Cursor.resume(None, self._settings, self._now()), 0
        with closing(Session(self._login)) as session:
            for name in self._settings.folders:
                folder = session.examine(name)
                newest = list(session.uids_after(0, since, folder))[-count:]
                first = newest[0] if newest else 1
                place.folders[name] = Bookmark(since=since, validity=folder.validity, uid=first - 1)
                total += len(newest)
        return place.model_dump_json(), total

    def _run_all(self, steps: list[Callable[[], None]]) -> list[CallError | NotCalledError]:
        """Run each step under the budget, and return the failures."""
        failures: list[CallError | NotCalledError] = []
        for step in steps:
            try:
                self._budget.call(step)
            except (CallError, NotCalledError) as error:
                failures.append(error)
        return failures


@dataclass
class PageBuilder:
    """A page as it fills. A message larger than a page gets one to itself."""

    mails: list[FetchedMail] = field(default_factory=list)
    size: int = 0
    looked_at: int = 0
    failures: int = 0
    is_full: bool = False

    def has_room(self, size: int = 0) -> bool:
        self.is_full |= (
            self.looked_at >= PAGE_MESSAGES
            or self.failures >= PAGE_FAILURES
            or (self.size > 0 and self.size + size > PAGE_BYTES)
        )
        return not self.is_full


class FolderReader:
    """Reads one folder. Its bookmark moves with each message, so a retry resumes from there."""

    def __init__(
        self,
        session: Session,
        name: str,
        bookmark: Bookmark,
        page: PageBuilder,
        retry_for: timedelta,
        now: datetime,
    ) -> None:
        self._session, self._name, self._bookmark, self._page = session, name, bookmark, page
        self._retry_for, self._now = retry_for, now
        self._untried = sorted(bookmark.suspects, key=lambda uid: bookmark.suspects[uid].failures)

    @property
    def has_suspects(self) -> bool:
        return bool(self._untried)

    def read_new(self) -> None:
        bookmark, folder = self._bookmark, self._session.examine(self._name)
        # A server restored from a backup keeps its UIDVALIDITY, and gives out old UIDs again.
        went_back = folder.next_uid is not None and folder.next_uid <= bookmark.uid
        if folder.validity != bookmark.validity or went_back:
            bookmark.rewind()
            bookmark.validity = folder.validity
        for uid in self._session.uids_after(bookmark.uid, bookmark.since, folder):
            if not (self._page.has_room() and self._process(uid)):
                return
            bookmark.uid = uid
            self._page.looked_at += 1

    def retry_suspects(self) -> None:
        for uid in [uid for uid in self._untried if uid in self._bookmark.suspects]:
            self._reopen()
            if not (self._page.has_room() and self._process(uid)):
                return
            self._untried.remove(uid)

    def _process(self, uid: int) -> bool:
        """Fetch, skip or record the failure of one message. False if the page has no room."""
        for _ in range(2):
            try:
                return self._fetch(uid)
            except CallError as error:
                if error.kind == "busy":
                    raise
                failure = error
            self._reopen()
            if not self._session.has(uid):
                if uid in self._bookmark.suspects:
                    self._add(uid, None, "it could not be fetched, and has now left the folder")
                return True
        self._record_failure(uid, failure)
        return True

    def _fetch(self, uid: int) -> bool:
        metadata = self._session.metadata(uid)
        if metadata.arrived and metadata.arrived < self._bookmark.since:
            self._bookmark.suspects.pop(uid, None)
            return True
        if (size := metadata.size) <= limits.MESSAGE_BYTES:
            if not self._page.has_room(size):
                return False
            data = self._session.body(uid)
            # Exchange only estimates the size.
            if (size := len(data)) <= limits.MESSAGE_BYTES:
                self._add(uid, data)
                return True
        arrived = (
            f"; it arrived on {metadata.arrived:%Y-%m-%d at %H:%M} UTC" if metadata.arrived else ""
        )
        self._add(
            uid, None, f"{size:,} bytes is over the limit of {limits.MESSAGE_BYTES:,}{arrived}"
        )
        return True

    def _record_failure(self, uid: int, failure: CallError) -> None:
        """Count a failure against the message, or raise an outage if others fail too."""
        if not self._serves_other_than(uid):
            detail = f"mail in {self._name!r} cannot be fetched"
            raise CallError(failure.kind, Tier.OPERATIONAL, detail)
        self._page.failures += 1
        suspect = self._bookmark.suspects.setdefault(uid, Suspect(first_failed=self._now))
        suspect.failures += 1
        is_overdue = self._now - suspect.first_failed >= self._retry_for
        if is_overdue and suspect.failures >= POLLS_BEFORE_PARKING:
            self._add(uid, None, f"the server sends other mail, but not this: {failure}")

    def _serves_other_than(self, uid: int) -> bool:
        suspects = {uid, *self._bookmark.suspects}
        # When all new mail fails, it is an outage, however well the old mail is served.
        oldest = uid if len(suspects) > _MAX_BAD_IN_A_ROW else 0
        for other in self._session.uids_at_ends(self._reopen()):
            if other > oldest and other not in suspects:
                try:
                    return bool(self._session.body(other, only_start=True))
                except CallError:
                    self._reopen()
        return False

    def _reopen(self) -> FolderState:
        folder = self._session.examine(self._name)
        if folder.validity != self._bookmark.validity:
            raise CallError("renumbered", Tier.OPERATIONAL, f"{self._name!r}, while being read")
        return folder

    def _add(self, uid: int, data: bytes | None, problem: str | None = None) -> None:
        self._bookmark.suspects.pop(uid, None)
        self._page.mails.append(FetchedMail(f"{self._name}/{uid}", data, problem))
        self._page.size += len(data or b"")
